package table

import (
	"strings"
	"testing"
)

func TestReadLabels(t *testing.T) {
	for _, c := range []struct {
		text    string
		regress bool
		want    string
	}{
		{"big cat\ndog\n", false, ">big cat|>dog"},
		{"animal\ncat\ndog", false, ">cat|>dog"},
		{"0\n1\n", false, ">0|>1"},
		{"0\n5\n0\n", false, ">5|>0"},
		{",0\n0,u\n1,v\n", false, ">u|>v"},
		{"id,label\n7,u\n8,v\n", false, ">u|>v"},
		{"s,t\n1,2\n3,4.5\n", true, ">[1 2]|>[3 4.5]"},
		{"4\n5\n6\n", false, "!2 rows, but the file has 3"},
		{"label\ncat\n", false, "!2 rows, but the file has 1"},
		{"1,0\n0,1\n", false, "!one column, not 2"},
	} {
		t.Run(c.text, func(t *testing.T) {
			_, block, err := ReadLabels(t.Context(), writeFile(t, c.text), 2, Options{Regress: c.regress})
			check(t, strings.Join(format(block), "|"), err, c.want)
		})
	}
}
