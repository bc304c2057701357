. test/expect.sh
redirect() { sh build.sh | grep "^redirect $1 " | cut -d' ' -f3; }
expect "$(redirect /posts/1)" /posts/hello-world
expect "$(redirect /posts/2)" /posts/cafe-noir
