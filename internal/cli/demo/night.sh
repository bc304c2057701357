# The stand-in for an agent in the night that `demo --web` shows. It is no model, and looks in its prompt only for an answer.
prompt=$(cat)
edit() { sed "$2" "$1" > "$1.new" && mv "$1.new" "$1"; }
case $PLANWATCHD_STEP in
1.1.1)
	echo 'printf %s "$1" | LC_ALL=C tr A-Z a-z | LC_ALL=C tr -cs a-z0-9 -' > slug.sh
	echo 'Wrote slug.sh as one pipeline.'
	;;
1.1.2)
	cat > slug.sh <<-'END'
		#!/bin/sh
		# Prints the slug of a title: "Café noir" becomes cafe-noir.
		export LC_ALL=C

		ascii() {
		  sed -e 's/á/a/g; s/à/a/g; s/ä/a/g; s/ç/c/g' \
		      -e 's/é/e/g; s/è/e/g; s/ê/e/g; s/ñ/n/g' \
		      -e 's/ó/o/g; s/ö/o/g; s/ü/u/g; s/ß/ss/g'
		}

		printf %s "$1" | ascii | tr A-Z a-z | tr -cs a-z0-9 - | sed 's/^-//; s/-$//'
	END
	echo 'Added `slug.sh`. It knows only Western European accents, so a title in Greek or Japanese gets an empty slug.'
	;;
1.2.1)
	edit build.sh 's|echo "page /posts/$number|echo "page /posts/$(sh slug.sh "$title")|'
	edit test/pages_test.sh 's|/posts/1|/posts/hello-world|; s|/posts/2|/posts/cafe-noir|'
	echo 'Pages now take their name from the title. Two posts with one title would share an address.'
	echo 'RESULT: changed-tests: the test expected the numbered addresses, which this step replaces'
	exit
	;;
1.2.2)
	if grep -q redirect build.sh; then
		edit build.sh 's|/posts/$title"|/posts/$(sh slug.sh "$title")"|'
	else
		edit build.sh '/echo "page/{p;s|echo.*|echo "redirect /posts/$number /posts/$title"|;}'
	fi
	echo 'Every numbered address now redirects to its slug, so old links keep working.'
	;;
1.3)
	printf '\n## Addresses\n\nA post is named after its title, as in `/posts/cafe-noir`.\nIts old, numbered address redirects there.\n' >> README.md
	echo 'Added a section on addresses.'
	;;
*)
	if ! echo "$prompt" | grep -q "^# A person's answers"; then
		echo 'RESULT: blocked: A sitemap needs full addresses, and the project names no domain. Which one is the blog served from?'
		exit
	fi
	echo 'echo "sitemap /sitemap.xml"' >> build.sh
	echo 'Added the sitemap.'
	;;
esac
echo 'RESULT: done'
