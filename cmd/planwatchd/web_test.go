package main

import (
	"bufio"
	"context"
	"fmt"
	"html"
	"io"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
)

// page starts a command that serves the page, and returns the address that it prints and a way to stop it.
func (u *user) page(args ...string) (address string, stop func()) {
	u.Helper()
	cmd := u.command(args...)
	out, err := cmd.StdoutPipe()
	u.must(err)
	u.must(cmd.Start())
	stop = func() {
		if cmd.ProcessState == nil {
			_ = cmd.Process.Signal(syscall.SIGTERM)
			u.must(cmd.Wait())
		}
	}
	u.Cleanup(stop)
	first, err := bufio.NewReader(out).ReadString('\n')
	u.must(err)
	return strings.TrimSpace(first), stop
}

// fetch sends a request, with a form if that is not nil. headers has names and values.
func (u *user) fetch(address string, form url.Values, headers ...string) (status int, body string) {
	u.Helper()
	method := http.MethodGet
	if form != nil {
		method = http.MethodPost
	}
	request, err := http.NewRequestWithContext(u.Context(), method, address, strings.NewReader(form.Encode()))
	u.must(err)
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	request.Host = request.Header.Get("Host")
	response, err := http.DefaultClient.Do(request)
	u.must(err)
	defer response.Body.Close()
	data, err := io.ReadAll(response.Body)
	u.must(err)
	return response.StatusCode, string(data)
}

// planQuery returns the part of a link that names the first plan on the board.
func (u *user) planQuery(address string) string {
	u.Helper()
	_, board := u.fetch(address, nil)
	return html.UnescapeString(regexp.MustCompile(`\?\w+=[^"]*`).FindString(board))
}

// browser is a tab of Chromium, which can reach nothing but loopback.
type browser struct {
	*user
	ctx context.Context
}

func (u *user) browse(address string) browser {
	u.Helper()
	needs(u, "chromium")
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath("chromium"), chromedp.NoSandbox,
		chromedp.WindowSize(1280, 900), chromedp.Flag("no-proxy-server", true),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"))
	ctx, cancel := context.WithTimeout(context.WithoutCancel(u.Context()), 5*time.Minute)
	u.Cleanup(cancel)
	ctx, cancel = chromedp.NewExecAllocator(ctx, options...)
	u.Cleanup(cancel)
	ctx, cancel = chromedp.NewContext(ctx)
	u.Cleanup(cancel)
	b := browser{u, ctx}
	b.do(chromedp.Navigate(address))
	return b
}

func (b browser) do(steps ...chromedp.Action[chromedp.Void]) {
	b.Helper()
	b.must(chromedp.Do(b.ctx, steps...))
}

func (b browser) click(selector string) {
	b.Helper()
	b.do(chromedp.Click(chromedp.CSS(selector)))
}

// follow clicks what leads to another page, and waits for that.
func (b browser) follow(selector string) {
	b.Helper()
	_, err := chromedp.RunResponse(b.ctx, chromedp.Click(chromedp.CSS(selector)))
	b.must(err)
}

// eval returns the value of some JavaScript as text, or else why it has none.
func (b browser) eval(script string) string {
	value, err := chromedp.Run(b.ctx, chromedp.Evaluate[string]("String("+script+")"))
	if err != nil {
		return err.Error()
	}
	return value
}

// sees waits until an element shows some words.
func (b browser) sees(selector, words string) {
	b.Helper()
	script := fmt.Sprintf("document.querySelector(%q)?.innerText", selector)
	for deadline := time.Now().Add(2 * patience); !strings.Contains(b.eval(script), words); time.Sleep(50 * time.Millisecond) {
		if time.Now().After(deadline) {
			b.Fatalf("%s never showed %q. The page has:\n%s", selector, words, b.eval("document.body.innerText"))
		}
	}
}

func TestANightIsReviewedInTheBrowser(t *testing.T) {
	u := withStandIn(t, fullNight, "while [ -e ~/hold-$S ]; do sleep 0.05; done\n"+fullNightsAgent)
	u.write("name", "old\n")
	u.write("name_test.sh", "grep -qx old name\n")
	u.write("../hold-1.1.2", "")
	address, _ := u.page("web")
	b := u.browse(address)
	b.sees(".stage-idle", "Quick way")
	u.serve()
	u.exits(0, "enqueue", "--agent", "fake", "--yes")
	b.sees(".stage-working", "Slow way")
	b.follow(".card .button")
	b.sees(".node.of-running", "Slow way")
	b.eval("window.isSamePage = true")
	u.must(os.Remove(u.path("../hold-1.1.2")))
	b.sees("#needs .urgent", "Which registry?")
	b.sees("a.of-verified", "Slow way")
	b.sees(".of-undone", "Verify failed")
	u.contains(b.eval("window.isSamePage"), "true")

	b.follow("#needs .cover")
	b.sees(".verdict", "the name is new")
	b.sees(".file .del", "old")
	b.sees(".file .add", "new")
	u.contains(b.eval(`getComputedStyle(document.querySelector(".add"), "::after").content`), "1 +")
	b.click(".file summary")
	u.contains(b.eval(`document.querySelector(".file .add").checkVisibility()`), "false")
	b.do(chromedp.KeyEvent("k"))
	b.sees(".trail", "Failed before the work")

	b.follow("a.crumb")
	b.do(chromedp.SendKeys(chromedp.CSS(".answer textarea"), "the blue one"))
	b.follow(".answer button")
	b.sees("#title", "Complete") // it has been archived, and the page follows it there
	u.contains(u.read("../prompt-1.4-1"), "the blue one")

	b.follow(`a.node[href*="id=1.3"]`)
	b.click("#open-reject")
	b.do(chromedp.SendKeys(chromedp.CSS("#reject textarea"), "too terse"))
	b.follow("#reject .danger")
	b.sees(".notice", "Took the work of 1.3 out")
	b.sees(".of-rejected", "too terse")
	u.wantFiles("|made", "docs", "made")

	u.write("../hold-1.3", "")
	u.exits(0, "enqueue", "--agent", "fake", "--yes")
	b.sees(".node.of-running", "Write the docs")
	_, said := u.feed(nil, 1, "reject", "1.2", "--reason", "no")
	u.contains(said, "run 2 is still running")
	b.sees("#title", "Cancel run")
	b.click("#open-cancel")
	b.follow("#cancel .danger")
	b.sees(".notice", "Run 2 is cancelled")
	u.contains(u.exits(0, "queue"), "cancelled")
}

func TestMarkupAndLargeDiffsStayTextInTheBrowser(t *testing.T) {
	const markup = `</p></pre><img src=x onerror=document.title=1><script>document.title=1</script>`
	u := withStandIn(t, strings.Replace(treeHeader, ": T", ": "+markup, 1)+"- AND: Goal\n  - ACTION: Write "+markup+"\n",
		"M='"+markup+`'; echo "$M" > '<img src=x>'; seq 50000 > long; printf '\0\1' > binary; echo "$M"`+sayDone)
	u.unattended(0)
	address, _ := u.page("web")
	query := u.planQuery(address)
	u.write("../report.html", u.exits(0, "report", "--html"))
	b := u.browse(address)
	for _, page := range []string{
		address, address + "plan" + query, address + "log" + query, address + "changes" + query, address + "markdown" + query,
		"file://" + filepath.Join(u.home, "report.html"), address + "step" + query + "&id=1.1",
	} {
		b.do(chromedp.Navigate(page))
		b.sees("main", "<img src=x onerror=document.title=1")
		if got := b.eval(`document.title == 1 || document.querySelector("main img, main script")`); got != "null" {
			t.Errorf("%s has made an element of text: %s", page, got)
		}
	}
	b.sees(".files", "A binary file.")
	b.click(".file:not([open]) summary")
	b.eval(`document.querySelector('[data-new="50000"]').scrollIntoView()`)
	b.sees(`[data-new="50000"]`, "50000")
}

func TestAStrangersRequestGetsNothingAndChangesNothing(t *testing.T) {
	u := withFullNight(t)
	u.unattended(3)
	address, _ := u.page("web")
	own, err := url.Parse(address)
	u.must(err)
	query := u.planQuery(address)
	bare := "http://" + own.Host + "/"
	before := u.exits(0, "report", "--json")
	for name, c := range map[string]struct {
		base    string
		headers []string
	}{
		"no token":       {bare, nil},
		"another token":  {bare + strings.Repeat("A", len(own.Path)-2) + "/", nil},
		"another host":   {address, []string{"Host", "example.com:" + own.Port()}},
		"another origin": {address, []string{"Origin", "http://example.com"}},
		"another port":   {address, []string{"Origin", "http://127.0.0.1:1"}},
		"no origin":      {address, []string{"Origin", "null"}},
	} {
		for path, form := range map[string]url.Values{
			"": nil, "assets/style.css": nil, "log" + query: nil, "cancel" + query: {"id": {"1"}},
			"reject" + query: {"id": {"1.3"}, "text": {"no"}}, "answer" + query: {"id": {"1.4"}, "text": {"no"}},
		} {
			if status, body := u.fetch(c.base+path, form, c.headers...); status != http.StatusForbidden || len(body) > 100 {
				t.Errorf("%s, /%s: %d %s", name, path, status, body)
			}
		}
	}
	if status, _ := u.fetch(address+"reject"+query+"&id=1.3&text=no", nil); status != http.StatusMethodNotAllowed {
		t.Errorf("a link that rejects gets %d", status)
	}
	_, said := u.fetch(address+"reject"+query, url.Values{"id": {"1.3"}, "label": {`"Old label"`}, "text": {"my words"}})
	u.contains(said, "no longer the step that you saw", "my words")
	_, said = u.fetch(address+"plan?path=p.md&root="+url.QueryEscape(u.home), nil)
	u.contains(said, "does not know that project")
	if after := u.exits(0, "report", "--json"); after != before {
		t.Errorf("the plan was:\n%s\nand is:\n%s", before, after)
	}
	_, said = u.feed(nil, 1, "web", "--port", own.Port())
	u.contains(said, "cannot listen on port "+own.Port(), "in use", "another --port")
}

func TestThePageShowsASessionsPlanOfTwoThousandSteps(t *testing.T) {
	u := newUser(t)
	address, _ := u.page("web")
	_, board := u.fetch(address, nil)
	u.contains(board, "No plans yet")
	steps := strings.Replace(stepList("P", 2000, "[ ] Step %d: Do it\n"), "[ ]", "[x]", 1500)
	u.write("docs/plans/p.md", steps)
	query := u.planQuery(address)
	_, overview := u.fetch(address+"plan"+query, nil)
	u.contains(overview, "1500 steps: 1, 2, 3", "id=2000")
	_, recovery := u.fetch(address+"recovery"+query, nil)
	u.contains(recovery, "1500/2000 steps")
	if u.read("docs/plans/p.md") != steps {
		t.Error("looking has changed the plan")
	}
	if markdown := u.exits(0, "report"); len(markdown) > 65_000 {
		t.Errorf("a pull request's description cannot hold %d characters", len(markdown))
	}
}

func TestTheDemoLeavesItsNightOpenInThePage(t *testing.T) {
	needs(t, "git")
	u := newUser(t)
	temporary := t.TempDir()
	u.env = append(u.env, "TMPDIR="+temporary)
	address, stop := u.page("demo", "--web")
	_, board := u.fetch(address, nil)
	u.contains(board, "Needs you", "Which one is the blog served from?", "Ready to review", "Write a greeting")
	query := u.planQuery(address)
	_, overview := u.fetch(address+"plan"+query, nil)
	u.contains(overview, "Changed tests", "2 verified, 2 only claimed, 1 undone")
	u.fetch(address+"answer"+query, url.Values{"id": {"1.4"}, "text": {"example.org"}})
	u.await("the night's end", func() bool {
		_, overview = u.fetch(address+"plan"+query, nil)
		return strings.Contains(overview, "3 verified")
	})
	stop()
	if left, _ := filepath.Glob(temporary + "/*"); len(left) > 0 {
		t.Errorf("left over: %v", left)
	}
}
