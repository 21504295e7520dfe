package plots

import (
	"image"
	"math"
	"slices"
	"testing"

	"github.com/mnistridge/mnistridge/linalg"
	"github.com/mnistridge/mnistridge/metrics"
)

// halves has class 0 on the left and class 1 on the right, with a point in each.
func halves() Plane {
	return Plane{
		Title:    "Halves",
		Classes:  []string{"left", "right"},
		Points:   matrix(2, 0.5, 0.5, 1.5, 0.25),
		Labels:   []int{0, 1},
		Bounds:   &Bounds{0, 2, 0, 1},
		Classify: byRule(func(x, _ float64) int { return min(int(x), 1) }),
	}
}

// leftHalf returns the box of class 0's region in a picture of halves.
func leftHalf(picture *image.RGBA) image.Rectangle {
	_, box := find(crop(picture, image.Rect(0, 0, figureWidth*2/3, planeHeight)), regionColour(0))
	return box
}

func TestPointsLieInTheirRegions(t *testing.T) {
	picture := render(t, halves())
	left := leftHalf(picture)
	for class, p := range []image.Point{centre(left), centre(left).Add(image.Pt(left.Dx(), left.Dy()/4))} {
		if got := picture.RGBAAt(p.X, p.Y); got != classColour(class) {
			t.Errorf("point %d is %v", class, got)
		}
		if got := picture.RGBAAt(p.X+20, p.Y); got != regionColour(class) {
			t.Errorf("region %d is %v", class, got)
		}
	}
}

func TestPlaneMarks(t *testing.T) {
	for name, c := range map[string]struct {
		change func(*Plane)
		inked  bool
	}{
		"nothing":       {func(*Plane) {}, false},
		"mistake":       {func(p *Plane) { p.Labels[0] = 1 }, true},
		"unknown class": {func(p *Plane) { p.Labels[0] = metrics.Unknown }, true},
		"mean":          {func(p *Plane) { p.Means = p.Points }, true},
		"line":          {func(p *Plane) { p.Lines = []Line{{"", [2]float64{1, 1}, -1}} }, true},
		"distant line":  {func(p *Plane) { p.Lines = []Line{{"", [2]float64{1, 1}, 9}, {}} }, false},
	} {
		figure := halves()
		c.change(&figure)
		picture := render(t, figure)
		mid := centre(leftHalf(picture))
		if count, _ := find(crop(picture, image.Rectangle{mid, mid}.Inset(-20)), ink); (count > 0) != c.inked {
			t.Errorf("%s: %d pixels of ink around the point", name, count)
		}
	}
}

func TestIndeterminateIsShadedAndInTheLegend(t *testing.T) {
	figure := halves()
	if count, _ := find(render(t, figure), pale); count > 200 { // the edges of letters have a few
		t.Errorf("%d pixels are shaded needlessly", count)
	}
	figure.Classify = byRule(func(x, _ float64) int { return -min(int(x), 1) })
	picture := render(t, figure)
	left := leftHalf(picture)
	right := left.Add(image.Pt(left.Dx(), 0))
	if count, _ := find(crop(picture, right), pale); count < right.Dx()*right.Dy()*3/4 {
		t.Errorf("%d pixels of the region are shaded", count)
	}
	if count, _ := find(crop(picture, image.Rect(right.Max.X+10, 0, figureWidth, planeHeight)), pale); count < 500 {
		t.Errorf("%d pixels of the legend are shaded", count)
	}
}

func TestRegionsEqualEveryPixelClassified(t *testing.T) {
	island := image.Pt(41, 407)
	rule := func(p image.Point) int {
		x, y := float64(p.X), float64(p.Y)
		switch {
		case math.Hypot(x-float64(island.X), y-float64(island.Y)) < 3:
			return 3
		case math.Abs(y-0.37*x) < 1:
			return 2 // a sliver, mostly between the grid's points
		case y > 300+60*math.Sin(x/40):
			return 1
		}
		return 0
	}
	size, asked := image.Pt(600, 500), 0
	regions, err := mapRegions(size, []image.Point{island}, func(pixels []image.Point) (classes []int, _ error) {
		for _, p := range pixels {
			classes = append(classes, rule(p))
		}
		asked += len(pixels)
		return classes, nil
	})
	if err != nil {
		t.Fatal(err)
	}
	for y := range size.Y {
		for x := range size.X {
			if got, want := int(regions.at(x, y)), rule(image.Pt(x, y)); got != want {
				t.Fatalf("pixel (%d, %d) is class %d, want %d", x, y, got, want)
			}
		}
	}
	if asked > size.X*size.Y/15 {
		t.Errorf("classified %d pixels", asked)
	}
}

func TestThinningKeepsEveryClass(t *testing.T) {
	const rows = 1_000_000
	p := Plane{Classes: make([]string, 3), Points: linalg.NewDense(rows, 2), Labels: make([]int, rows)}
	for i := range rows {
		p.Labels[i] = i % 2
	}
	p.Labels[77] = 2
	_, labels := p.thin()
	var counts [3]int
	for _, class := range labels {
		counts[class]++
	}
	if want := []int{maxPoints / 2, maxPoints / 2, 1}; !slices.Equal(counts[:], want) {
		t.Errorf("kept %v, want %v", counts, want)
	}
	foot := image.Rect(figureWidth*3/4, planeHeight-margin, figureWidth, planeHeight)
	if count, _ := find(crop(render(t, p), foot), white); count == foot.Dx()*foot.Dy() {
		t.Error("the figure does not say that it is thinned")
	}
}
