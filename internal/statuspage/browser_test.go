package statuspage

import (
	"context"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"

	"github.com/driftaudit/driftaudit/internal/output/outputtest"
)

// startBrowser starts a headless Chromium that can reach only loopback.
func startBrowser(t *testing.T) context.Context {
	program, err := exec.LookPath("chromium")
	if err != nil && os.Getenv("DRIFTAUDIT_REQUIRE_TOOLS") != "" {
		t.Fatal(err)
	} else if err != nil {
		t.Skip("chromium is not on PATH")
	}
	ctx, cancel := context.WithTimeout(context.Background(), 2*time.Minute)
	t.Cleanup(cancel)
	ctx, cancel = chromedp.NewExecAllocator(ctx, append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(program), chromedp.DisableGPU, chromedp.WSURLReadTimeout(time.Minute),
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true), chromedp.Flag("no-proxy-server", true),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"),
	)...)
	t.Cleanup(cancel)
	ctx, cancel = chromedp.NewContext(ctx)
	t.Cleanup(cancel)
	return ctx
}

func TestInBrowser(t *testing.T) {
	browser := startBrowser(t)
	// evaluate does the actions, and then returns the value of a JavaScript expression as text.
	evaluate := func(t *testing.T, expression string, actions ...chromedp.Action[chromedp.Void]) string {
		t.Helper()
		if err := chromedp.Do(browser, actions...); err != nil {
			t.Fatal(err)
		}
		value, err := chromedp.Run(browser, chromedp.Evaluate[string]("String("+expression+")"))
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
	url := serve(t, fullSnapshot(outputtest.Full()))

	t.Run("the style applies, in light and dark", func(t *testing.T) {
		for scheme, want := range map[string]string{"light": "rgb(245, 246, 248)", "dark": "rgb(16, 19, 25)"} {
			prefer := emulation.SetEmulatedMediaParams{Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}}}
			if _, err := chromedp.Call(browser, emulation.SetEmulatedMedia, prefer); err != nil {
				t.Fatal(err)
			}
			if got := evaluate(t, "getComputedStyle(document.body).backgroundColor", chromedp.Navigate(url)); got != want {
				t.Errorf("the %s background is %s", scheme, got)
			}
		}
	})
	t.Run("the form filters", func(t *testing.T) {
		got := evaluate(t, `[...document.querySelectorAll(".finding")].map(f => f.id)`, chromedp.Navigate(url),
			chromedp.SendKeys(chromedp.CSS("input[name=q]"), "password"), chromedp.Click(chromedp.CSS("button")), chromedp.WaitVisible(chromedp.CSS("#filtered")))
		if got != "f3" {
			t.Errorf("it shows %s", got)
		}
	})
	t.Run("a phone need not scroll sideways", func(t *testing.T) {
		for _, url := range []string{url, serve(t, fullSnapshot(outputtest.Holding(strings.Repeat("long", 60))))} {
			if got := evaluate(t, "document.documentElement.scrollWidth <= 360", chromedp.EmulateViewport(360, 700), chromedp.Navigate(url)); got != "true" {
				t.Error("the page is wider than the screen")
			}
		}
	})
	t.Run("text stays text", func(t *testing.T) {
		const elements = `[...document.querySelectorAll("*")].map(e => e.tagName + e.getAttributeNames())`
		want := evaluate(t, elements, chromedp.Navigate(serve(t, fullSnapshot(outputtest.Holding("a")))))
		for _, text := range outputtest.Markup {
			got := evaluate(t, elements, chromedp.Navigate(serve(t, fullSnapshot(outputtest.Holding(text)))))
			// The stack's name decides where its row sorts.
			if !slices.Equal(slices.Sorted(strings.SplitSeq(got, ",")), slices.Sorted(strings.SplitSeq(want, ","))) {
				t.Errorf("%q changes the page's elements to\n%s\nfrom\n%s", text, got, want)
			}
			if shown := evaluate(t, "document.body.innerText"); strings.ContainsAny(shown, "\x1b\u009b\u202e\u2066") {
				t.Errorf("%q puts a control character on the page", text)
			}
		}
	})
}
