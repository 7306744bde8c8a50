"""The pages and routes of the analyses, and the findings page that they are pinned to."""
