// Pages are swapped in place, so every module listens on the document rather than on its elements.
import "./duplicates.js";
import "./typeahead.js";
import "./drafts/index.js";
import "./cards.js";
import "./controls.js";
import "./findings.js";
import "./jobs.js";
import "./keys.js";
import "./navigation.js";
import "./page_swap.js";
import "./preconditions.js";
import "./selection.js";
import "./upload.js";
import "./withdrawals.js";

import "./workbench/index.js";
import "./pictures/index.js";
import "./teams/index.js";
import "./topics/index.js";
import "./filing/index.js";
