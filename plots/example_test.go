package plots_test

import (
	"bytes"
	"fmt"
	"image/png"
	"log"

	"github.com/mnistridge/mnistridge/linalg"
	"github.com/mnistridge/mnistridge/plots"
)

func ExamplePlane() {
	figure := plots.Plane{
		Title:   "Nearest means",
		Axes:    [2]string{"x₁", "x₂"},
		Classes: []string{"below", "above"},
		Means:   linalg.Dense{Rows: 2, Cols: 2, Stride: 2, Data: []float64{0, -2, 0, 1}},
		Lines:   []plots.Line{{Name: "x₂ = −0.5", Normal: [2]float64{0, 1}, Offset: 0.5}},
		Bounds:  &plots.Bounds{MinX: -3, MaxX: 3, MinY: -3, MaxY: 3},
		Classify: func(classes []int, x linalg.View) error {
			for i := range classes {
				classes[i] = 0
				if x.At(i, 1) > -0.5 {
					classes[i] = 1
				}
			}
			return nil
		},
	}
	var file bytes.Buffer // or plots.Save("means.png", figure)
	if err := figure.WritePNG(&file); err != nil {
		log.Fatal(err)
	}
	size, err := png.DecodeConfig(&file)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(size.Width, "×", size.Height)
	// Output: 1200 × 900
}
