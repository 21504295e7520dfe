package plots

import (
	"image"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/mnistridge/mnistridge/linalg"
)

func TestBarsHaveTheirSignsAndLengths(t *testing.T) {
	picture := render(t, Bars{Names: []string{strings.Repeat("猫é", 500), "b"}, Values: matrix(1, 3, -1)})
	_, up := find(picture, signColour(1))
	_, down := find(picture, signColour(-1))
	if up.Max.Y > down.Min.Y || up.Min.X < down.Max.X || math.Abs(float64(up.Dx()-3*down.Dx())) > 4 {
		t.Errorf("3 is at %v, and −1 at %v", up, down)
	}
	edge := image.Rect(0, 0, margin, picture.Rect.Max.Y)
	if blank, _ := find(crop(picture, edge), white); blank != edge.Dx()*edge.Dy() {
		t.Error("a long name runs into the margin")
	}
}

func TestBarsShowTheExtremesOfManySeries(t *testing.T) {
	b := Bars{Series: strings.Fields("a b c d e f"), Values: matrix(6, 1, -2, 5, -3, 0, 2, 1, 2, 3, 4, 5, 6)}
	for i, want := range [][]string{{"d", "c"}, {"f"}} {
		var got []string
		for _, bar := range b.row(i) {
			got = append(got, bar.label)
		}
		if !slices.Equal(got, want) {
			t.Errorf("row %d shows %q, want %q", i, got, want)
		}
	}
}

func TestBarsSayWhatIsLeftOut(t *testing.T) {
	of := func(rows int) Bars { return Bars{Names: make([]string, rows), Values: linalg.NewDense(rows, 1)} }
	if all, some := of(20).omissions(), of(2000).omissions(); all != "" || some != "The first 20 of 2000" {
		t.Errorf("the notes are %q and %q", all, some)
	}
	if got, want := render(t, of(2000)).Rect, render(t, of(20)).Rect; got != want {
		t.Errorf("2000 rows take %v, and 20 take %v", got, want)
	}
}
