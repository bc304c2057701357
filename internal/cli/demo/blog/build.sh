#!/bin/sh
# Lists the pages of the site, one a line.
set -eu

for post in posts/*.md; do
	number=$(basename "$post" .md)
	title=$(sed -n 's/^# //p' "$post")
	echo "page /posts/$number $title"
done
