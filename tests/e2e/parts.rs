//! Every part of an answer is rendered, is known decoration, or is named as missing.
