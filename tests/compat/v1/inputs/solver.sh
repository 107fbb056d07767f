#!/bin/sh
# Blames one link, after checking that it was called as `diagnose` is.
[ "$1 $3 $5" = "--plan --measurements --counters" ] && [ -s "$2" ] && [ -s "$4" ] && [ -s "$6" ] &&
  echo '{"findings": [{"kind": "loss", "links": ["nic0--leaf0"]}, {"kind": "switch", "node": "leaf2"}]}'
