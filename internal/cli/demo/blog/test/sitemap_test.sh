. test/expect.sh
expect "$(sh build.sh | grep ^sitemap)" "sitemap /sitemap.xml"
