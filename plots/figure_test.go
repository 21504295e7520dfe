package plots

import (
	"bytes"
	"errors"
	"fmt"
	"image"
	"image/png"
	"io"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/mnistridge/mnistridge/linalg"
	"github.com/mnistridge/mnistridge/metrics"
)

func encode(t *testing.T, f Figure) *bytes.Buffer {
	t.Helper()
	var file bytes.Buffer
	if err := f.WritePNG(&file); err != nil {
		t.Fatal(err)
	}
	return &file
}

func render(t *testing.T, f Figure) *image.RGBA {
	t.Helper()
	picture, err := png.Decode(encode(t, f))
	if err != nil {
		t.Fatal(err)
	}
	return picture.(*image.RGBA)
}

// find returns how many pixels have a colour, and the box around them.
func find(picture *image.RGBA, colour rgba) (count int, box image.Rectangle) {
	for y := picture.Rect.Min.Y; y < picture.Rect.Max.Y; y++ {
		for x := picture.Rect.Min.X; x < picture.Rect.Max.X; x++ {
			if picture.RGBAAt(x, y) == colour {
				count++
				box = box.Union(image.Rect(x, y, x+1, y+1))
			}
		}
	}
	return count, box
}

func crop(picture *image.RGBA, r image.Rectangle) *image.RGBA {
	return picture.SubImage(r).(*image.RGBA)
}

func matrix(cols int, data ...float64) linalg.Dense {
	return linalg.Dense{Rows: len(data) / cols, Cols: cols, Stride: cols, Data: data}
}

func byRule(rule func(x, y float64) int) func([]int, linalg.View) error {
	return func(classes []int, x linalg.View) error {
		for i := range classes {
			classes[i] = rule(x.At(i, 0), x.At(i, 1))
		}
		return nil
	}
}

func curve(x, y []float64) []Series { return []Series{{Name: "s", X: x, Y: y}} }

func TestAwkwardInput(t *testing.T) {
	const classes, rows = 1000, 200_000
	random := rand.New(rand.NewPCG(1, 2))
	names, counts := make([]string, classes), make([][]int, classes)
	for k := range names {
		names[k] = fmt.Sprintf("$λ²$ 猫\n%s %d", strings.Repeat("long ", 10), k)
		counts[k] = make([]int, classes)
		counts[k][k] = 50
	}
	points, labels := linalg.NewDense(rows, 2), make([]int, rows)
	steps, noise := make([]float64, rows), make([]float64, rows)
	for i := range rows {
		copy(points.Row(i), []float64{random.Float64(), random.Float64()})
		labels[i] = int(points.At(i, 0) * classes)
		steps[i], noise[i] = float64(i), random.ExpFloat64()
	}
	stripes := byRule(func(x, _ float64) int { return min(max(int(x*classes), 0), classes-1) })
	pair := func(data ...float64) Plane {
		return Plane{Classes: names[:2], Points: matrix(2, data...), Labels: []int{0, 1}}
	}
	crowded := Plane{Title: names[0], Classes: names, Points: points, Labels: labels, Classify: stripes}
	manyImages := Images{Height: 1, Width: 1, Pixels: linalg.NewDense(classes, 1), Captions: names, Signed: true}
	blue := classColour(0)
	for name, c := range map[string]struct {
		figure Figure
		want   rgba
	}{
		"crowded plane":   {crowded, classColour(1)},
		"constant":        {pair(0, 1e9, 0, 1e9), classColour(1)},
		"huge and tiny":   {pair(-1e300, 1e-200, 1e300, 2e-200), blue},
		"offset":          {pair(1e9, 1, 1e9+3, 1+1e-9), blue},
		"only zero":       {Chart{LogX: true, LogY: true, Series: curve([]float64{0}, []float64{0})}, blue},
		"one point":       {Chart{LogX: true, Series: curve([]float64{1e-4}, []float64{0.96})}, blue},
		"all decades":     {Chart{LogX: true, Series: curve([]float64{5e-324, 1e308}, []float64{1, 2})}, blue},
		"long series":     {Chart{LogY: true, Series: curve(steps, noise)}, blue},
		"large confusion": {Confusion{Classes: names, Counts: counts}, blues.at(1)},
		"no counts":       {Confusion{Classes: names[:1], Counts: [][]int{{0}}}, ink},
		"many images":     {manyImages, blueToRed.at(0.5)},
		"huge bars":       {Bars{Names: names[:2], Values: matrix(1, 1e300, -1e300)}, signColour(-1)},
		"tiny bars":       {Bars{Names: names[:2], Values: matrix(1, 1e-200, -1e-200)}, signColour(-1)},
		"zero bars":       {Bars{Names: names[:1], Values: matrix(1, 0)}, ink},
		"many series":     {Bars{Names: names, Series: names[:200], Values: matrix(200, noise...)}, signColour(1)},
		"tied margins":    {PrecisionRecall{Counts: ranked(metrics.KeepAUC, []float64{1, 1}, []float64{1})}, blue},
		"certainty":       {forecasts(0, 0, 1), blue},
		"constant target": {predictions(false, 0, 0, 0, 0), blue},
		"exact fit":       {predictions(true, 1e-200, 1e-200, 1e300, 1e300), blue},
		"blank image":     {Images{Height: 900, Width: 1, Pixels: linalg.NewDense(1, 900)}, greys.at(0.5)},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			picture := render(t, c.figure)
			left := crop(picture, image.Rect(0, 0, 860, picture.Rect.Max.Y)) // short of a legend
			if count, _ := find(left, c.want); count == 0 {
				t.Errorf("no pixel is %v", c.want)
			}
		})
	}
}

func TestBadInput(t *testing.T) {
	one, nan, unit := []string{"a"}, math.NaN(), &Bounds{0, 1, 0, 1}
	for name, f := range map[string]Figure{
		"nil":             nil,
		"empty plane":     Plane{},
		"three columns":   Plane{Classes: one, Points: matrix(3, 1, 2, 3), Labels: []int{0}},
		"short data":      Plane{Classes: one, Points: linalg.Dense{Rows: 1, Cols: 2, Stride: 2}, Labels: []int{0}},
		"NaN point":       Plane{Classes: one, Points: matrix(2, 1, nan), Labels: []int{0}},
		"no labels":       Plane{Classes: one, Points: matrix(2, 1, 2)},
		"stray label":     Plane{Classes: one, Points: matrix(2, 1, 2), Labels: []int{1}},
		"stray mean":      Plane{Means: matrix(2, 1, 2)},
		"stray class":     Plane{Classes: one, Bounds: unit, Classify: byRule(func(_, _ float64) int { return 1 })},
		"failing model":   Plane{Bounds: unit, Classify: func([]int, linalg.View) error { return io.EOF }},
		"NaN line":        Plane{Bounds: unit, Lines: []Line{{Offset: nan}}},
		"reversed":        Plane{Bounds: &Bounds{1, 0, 0, 1}},
		"overflow":        Plane{Bounds: &Bounds{-1e308, 1e308, 0, 1}},
		"empty chart":     Chart{},
		"ragged series":   Chart{Series: curve([]float64{1}, nil)},
		"NaN x":           Chart{Series: curve([]float64{nan}, []float64{1})},
		"NaN best":        Chart{Series: curve([]float64{1}, []float64{1}), Best: &Mark{Y: nan}},
		"negative log":    Chart{LogX: true, Series: curve([]float64{-1}, []float64{1})},
		"no classes":      Confusion{},
		"ragged counts":   Confusion{Classes: one, Counts: [][]int{{}}},
		"negative count":  Confusion{Classes: one, Counts: [][]int{{-1}}},
		"no images":       Images{},
		"wrong shape":     Images{Height: 1, Width: 1, Pixels: matrix(2, 1, 2)},
		"short spread":    Chart{Series: []Series{{X: []float64{1, 2}, Y: []float64{1, 2}, Spread: []float64{1}}}},
		"negative spread": Chart{Series: []Series{{X: []float64{1}, Y: []float64{1}, Spread: []float64{-1}}}},
		"no bars":         Bars{},
		"unnamed bar":     Bars{Values: matrix(1, 1)},
		"unnamed series":  Bars{Names: one, Values: matrix(2, 1, 2)},
		"NaN bar":         Bars{Names: one, Values: matrix(1, nan)},
		"no counts":       ROC{},
		"one class":       ROC{Counts: ranked(metrics.KeepAUC, []float64{1}, nil)},
		"no margins":      ROC{Counts: ranked(0, []float64{1}, []float64{2})},
		"no steps":        PrecisionRecall{Counts: ranked(0, []float64{1}, []float64{2})},
		"no bins":         Reliability{},
		"NaN probability": forecasts(nan, 1, 1),
		"no predictions":  Predictions{},
		"NaN prediction":  predictions(false, 1, nan),
		"stray caption":   Images{Height: 1, Width: 1, Pixels: matrix(1, 1, 2), Captions: one},
	} {
		path := filepath.Join(t.TempDir(), "figure.png")
		if Save(path, f) == nil {
			t.Errorf("%s: no error", name)
		}
		if _, err := os.Stat(path); !errors.Is(err, os.ErrNotExist) {
			t.Errorf("%s: a file was left", name)
		}
	}
}

func TestSaveConcurrently(t *testing.T) {
	figure, dir := halves(), t.TempDir()
	want := encode(t, figure).Bytes()
	var saves sync.WaitGroup
	for i := range 4 {
		saves.Go(func() {
			path := filepath.Join(dir, fmt.Sprint(i))
			if err := Save(path, figure); err != nil {
				t.Error(err)
			}
			if got, err := os.ReadFile(path); err != nil || !bytes.Equal(got, want) {
				t.Errorf("copy %d differs; error %v", i, err)
			}
		})
	}
	saves.Wait()
}

func TestText(t *testing.T) {
	face, err := loadTypeface()
	if err != nil {
		t.Fatal(err)
	}
	if got, want := face.legible("λ²−$\\x$\n猫"), "λ²−$\\x$ ‹732B›"; got != want {
		t.Errorf("legible = %q, want %q", got, want)
	}
	short := face.shorten(strings.Repeat("λ", 5000)+"7", smallSize, 100)
	if face.widest(smallSize, short) > 100 || !strings.HasSuffix(short, "7") {
		t.Errorf("shorten = %q", short)
	}
}
