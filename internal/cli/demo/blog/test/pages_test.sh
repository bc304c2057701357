. test/expect.sh
page() { sh build.sh | grep "^page .* $1" | cut -d' ' -f2; }
expect "$(page Hello)" /posts/1
expect "$(page Café)" /posts/2
