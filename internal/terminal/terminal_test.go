package terminal

import "testing"

func TestEscape(t *testing.T) {
	for text, want := range map[string]string{
		"":                     "",
		`C:\λ "猫" ` + "\ufffd": `C:\λ "猫" ` + "\ufffd",
		"\x1b]0;title\a":       `\x1b]0;title\a`,
		"a\r\nb\tc\x7f":        `a\r\nb\tc\x7f`,
		"é\u009b2J":            `é\u009b2J`,
		"\x9b2J\xe7\x8c":       `\x9b2J\xe7\x8c`,
	} {
		if got := Escape(text); got != want {
			t.Errorf("Escape(%q) = %s, want %s", text, got, want)
		}
	}
}
