package solvers_test

import (
	"math"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/mnistridge/mnistridge/datasets"
	"github.com/mnistridge/mnistridge/features"
	"github.com/mnistridge/mnistridge/internal/fixture"
	"github.com/mnistridge/mnistridge/internal/kerneltest"
	"github.com/mnistridge/mnistridge/kernels"
	"github.com/mnistridge/mnistridge/linalg"
	"github.com/mnistridge/mnistridge/solvers"
)

// A nistSet is one of NIST's reference problems in linear regression.
type nistSet struct {
	name      string
	order     int
	x, y      []float64
	certified []float64 // the coefficients, from B0, or from B1 if there is no intercept
}

func (s nistSet) wantTwelveDigits(t *testing.T) {
	data := datasets.WithTargets(rowsOf(len(s.x)/len(s.y), s.x...), fixture.Column(s.y...))
	kerneltest.EachBackend(t, func(t *testing.T, backend *kernels.Backend) {
		setup := solvers.Setup{Engine: linalg.Engine{Backend: backend}, Features: features.Spec{Order: s.order}}
		ridge := solvers.Ridge{Setup: setup, Lambda: new(0.0)}
		if strings.HasPrefix(s.name, "NoInt") {
			ridge.Intercept = solvers.NoIntercept
		}
		p := fit(t, ridge, data).Parameters()
		got, digits := slices.Concat(p.Intercept, p.Weights.Data), 16.0
		for i, x := range got[len(got)-len(s.certified):] {
			digits = min(digits, -math.Log10(math.Abs(x/s.certified[i]-1)))
		}
		t.Logf("%.1f digits", digits)
		if !(digits >= 12) || len(s.certified) == 0 {
			t.Errorf("got %v, want %v", got, s.certified)
		}
	})
}

// wampler returns the polynomial Σ (x/unit)ᵏ, over k from 0 to 5, at x from 0 to 20.
func wampler(name string, unit float64) nistSet {
	s := nistSet{name: name, order: 5}
	for x := range 21 {
		// The numerator is a whole number, so y is rounded once, as it is when read from NIST's file.
		numerator := 0.0
		for k := range 6 {
			numerator += math.Pow(float64(x), float64(k)) * math.Pow(unit, float64(5-k))
		}
		s.x = append(s.x, float64(x))
		s.y = append(s.y, numerator/math.Pow(unit, 5))
	}
	for k := range 6 {
		s.certified = append(s.certified, 1/math.Pow(unit, float64(k)))
	}
	return s
}

// These sets follow from their definitions, so they need no files.
func TestNISTToTwelveDigits(t *testing.T) {
	noInt1 := nistSet{name: "NoInt1", certified: []float64{2.07438016528926}}
	for x := 60.0; x <= 70; x++ {
		noInt1.x = append(noInt1.x, x)
		noInt1.y = append(noInt1.y, x+70)
	}
	noInt2 := nistSet{name: "NoInt2", x: []float64{4, 5, 6}, y: []float64{3, 4, 4}, certified: []float64{8. / 11}}
	for _, set := range []nistSet{noInt1, noInt2, wampler("Wampler1", 1), wampler("Wampler2", 10)} {
		t.Run(set.name, set.wantTwelveDigits)
	}
}

// readNIST reads a file, which has certified values from line 31, and rows from line 61 with y first.
func readNIST(t *testing.T, name string, order int) nistSet {
	s := nistSet{name: name, order: order}
	text := fixture.Must(os.ReadFile(fixture.Path(t, "nist/"+name+".dat")))
	lines := strings.Split(string(text), "\n")
	number := func(field string) float64 { return fixture.Must(strconv.ParseFloat(field, 64)) }
	for _, line := range lines[30:60] {
		if fields := strings.Fields(line); len(fields) == 3 && fields[0][0] == 'B' {
			s.certified = append(s.certified, number(fields[1]))
		}
	}
	for _, line := range lines[60:] {
		for i, field := range strings.Fields(line) {
			if i == 0 {
				s.y = append(s.y, number(field))
			} else {
				s.x = append(s.x, number(field))
			}
		}
	}
	return s
}

func TestNISTFilesToTwelveDigits(t *testing.T) {
	fixture.NeedFiles(t)
	for name, order := range map[string]int{
		"Filip": 10, "Longley": 0, "NoInt1": 0, "NoInt2": 0, "Norris": 0, "Pontius": 2,
		"Wampler1": 5, "Wampler2": 5, "Wampler3": 5, "Wampler4": 5, "Wampler5": 5,
	} {
		t.Run(name, readNIST(t, name, order).wantTwelveDigits)
	}
}
