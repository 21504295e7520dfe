package table

import "testing"

// Chunks must be cut only where the scanner ends a row.
func FuzzRowsEnd(f *testing.F) {
	for i := range len(delimiters) {
		f.Add("1, \"u\n\"\"\"\n5\" v;\t\"\n\" |\"\"\n", uint8(i))
	}
	f.Fuzz(func(t *testing.T, text string, choice uint8) {
		d := dialect{delimiter: delimiters[int(choice)%len(delimiters)]}
		s := scanner{dialect: d, text: text[:min(len(text), 200)] + "\n"}
		for s.pos < len(s.text) {
			row := s.record()
			if s.badQuote {
				return
			}
			for n := row.start; n <= row.end; n++ {
				want := row.start
				if n == row.end {
					want = row.end
				}
				if got := d.rowsEnd(s.text[:n]); got != want {
					t.Fatalf("rowsEnd(%q) = %d; want %d", s.text[:n], got, want)
				}
			}
		}
	})
}
