package table

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

// Every way to end lines is put across the border between two pieces.
func TestLineEndsAtABorder(t *testing.T) {
	const row = "1,2,u\n"
	before := strings.Repeat(row, chunkBytes/len(row)-2)
	for ending, lines := range map[string]int{"\n": 1, "\r": 1, "\r\n": 1, "\r\r": 2, "\r\r\n": 2, "\n\r": 2} {
		for shift := range 4 {
			padding := strings.Repeat(" ", chunkBytes-len(before)-len("1,2,u")-shift)
			text := before + "1,2,u" + padding + ending + row + "1,x,u\n"
			got, err := read(text, Options{})
			check(t, got, err, fmt.Sprintf("!line %d, column 2:", len(before)/len(row)+lines+2))
		}
	}
}

// Quoted cells, some longer than a piece, hold text that looks like rows and like quoted cells.
func TestPiecesThatBeginInsideQuotes(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var text strings.Builder
	text.WriteString("a,note,y\n")
	want := []string{"a"}
	for i := range 3000 {
		repeats := random.IntN(8)
		if i%200 == 199 {
			repeats = random.IntN(chunkBytes / 2)
		}
		fmt.Fprintf(&text, "%d,\"%s\",c%d\n", i, strings.Repeat("7,\"\",c0\n", repeats), i%3)
		want = append(want, fmt.Sprintf("%d>c%d", i, i%3))
	}
	for _, blockBytes := range []int64{0, 3 * chunkBytes} {
		opts := Options{Columns: []string{"a"}, BlockBytes: blockBytes, Threads: 3}
		got, err := read(text.String(), opts)
		if err != nil || got != strings.Join(want, "|") {
			t.Errorf("blocks of %d bytes give other rows (%v)", blockBytes, err)
		}
		got, err = read(text.String()+"x,,c0\n", opts)
		check(t, got, err, fmt.Sprintf("!line %d,", strings.Count(text.String(), "\n")+1))
	}
}

// A block of bytes takes several loads, and ends before one that has other numbers.
func TestBlocksOfSeveralLoads(t *testing.T) {
	const rows, fractionAt = 17_000, 15_000
	padding := strings.Repeat("p", 2000)
	var text strings.Builder
	text.WriteString("a,padding,id,w,y\n")
	var want []string
	for i := range rows {
		cell := fmt.Sprint(i % 251)
		if i == fractionAt {
			cell = "0.5"
		}
		fmt.Fprintf(&text, "%s,%s,%d,%[3]d,c%d\n%s", cell, padding, i, i/2000, "\n"[:i%2])
		want = append(want, fmt.Sprintf("%s %d %[2]d c%d", cell, i, i/2000))
	}
	var sizes [2][]int
	for pass, memory := range []int64{0, 1} { // the rows are kept, and then most are parsed again
		f := open(t, text.String(), Options{Columns: []string{"a"}, ID: "id", Weight: "w", MaxMemory: memory})
		var got []string
		for block, err := range f.Blocks(t.Context()) {
			sizes[pass] = append(sizes[pass], must(block, err).Len())
			for i, label := range block.Labels {
				got = append(got, fmt.Sprint(block.X.At(i, 0), " ", block.IDs[i], " ", block.Weights[i], " ",
					block.Classes[label]))
			}
		}
		if !slices.Equal(got, want) {
			t.Errorf("pass %d gives other rows", pass)
		}
	}
	if !slices.Equal(sizes[0], sizes[1]) || sizes[0][0] < 2*sizes[0][1] {
		t.Errorf("block sizes are %v; want the same in each pass, and several loads in the first block", sizes)
	}
}
