. test/expect.sh
expect "$(sh slug.sh 'Hello, world' 2>/dev/null)" hello-world
expect "$(sh slug.sh 'Café noir')" cafe-noir
