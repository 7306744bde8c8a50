TREE_PATH = "/trees/{int:tree_id}"
TOPIC_PATH = TREE_PATH + "/topics/{int:topic_id}"
