package progress

import (
	"io"
	"os"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

func TestTheLineComesLateAndMakesWayForOtherText(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var screen strings.Builder
		l := start(&screen)
		after := func(d time.Duration, want string) {
			t.Helper()
			time.Sleep(d)
			synctest.Wait()
			l.locked(func() {
				if got := strings.ReplaceAll(screen.String(), "\r\x1b[K", "<"); got != want {
					t.Errorf("got %q, want %q", got, want)
				}
				screen.Reset()
			})
		}
		l.Set("working")
		after(delay-1, "")
		after(1, "<  1s working")
		_, _ = io.WriteString(l.Around(&screen), "half a")
		after(interval, "<half a")
		_, _ = io.WriteString(l.Around(&screen), " line\n")
		after(interval, " line\n<  1s working")
		l.Stop()
		after(time.Minute, "<")
	})
}

func TestOnlyATerminalHasALine(t *testing.T) {
	l := Start(io.Discard)
	l.Set("working")
	if l.Stop(); l != nil || l.Around(io.Discard) != io.Discard {
		t.Error("a writer that is no terminal has a line")
	}
	null, err := os.OpenFile(os.DevNull, os.O_WRONLY, 0)
	if err != nil {
		t.Fatal(err)
	}
	t.Setenv("TERM", "xterm")
	if l, err := Start(null), null.Close(); l != nil || err != nil {
		t.Errorf("a device that is no terminal has the line %v, %v", l, err)
	}
}
