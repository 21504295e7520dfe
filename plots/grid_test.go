package plots

import (
	"fmt"
	"image"
	"slices"
	"testing"
)

func TestConfusionRowsAreTrueClasses(t *testing.T) {
	picture := render(t, Confusion{Classes: []string{"a", "b"}, Counts: [][]int{{4, 16}, {0, 0}}})
	cells := crop(picture, image.Rect(0, 0, picture.Rect.Max.X-colourBarWidth, picture.Rect.Max.Y))
	count, dark := find(cells, blues.at(1))
	light := centre(dark).Sub(image.Pt(dark.Dx(), dark.Dy()/4))
	if count < 10_000 || picture.RGBAAt(light.X, light.Y) != blues.at(0.5) {
		t.Errorf("the largest count is at %v, and not right of the other", dark)
	}
}

func TestSignedImagesIgnoreOutliers(t *testing.T) {
	picture := render(t, Images{Height: 2, Width: 3, Pixels: matrix(6, 1e6, 1, 1, 1, 0, -1), Signed: true})
	tiles := crop(picture, image.Rect(0, 0, 400, picture.Rect.Max.Y)) // short of the colour bar
	_, outlier := find(tiles, blueToRed.at(1))
	_, negative := find(tiles, blueToRed.at(0.4))
	if want := outlier.Add(image.Pt(2*outlier.Dx(), outlier.Dy())); outlier.Empty() || negative != want {
		t.Errorf("the negative pixel is at %v, want %v", negative, want)
	}
}

func TestManyClassesArePooled(t *testing.T) {
	small := Confusion{Classes: []string{"a", "b", "c"}, Counts: [][]int{{1, 2, 3}, {4, 5, 6}, {7, 8, 9}}}.pooled(2)
	if got := fmt.Sprint(small.Classes, small.Counts); got != "[a c] [[12 9] [15 9]]" {
		t.Errorf("pooling gives %s", got)
	}

	const classes = 3000
	row := slices.Repeat([]int{1}, classes)
	large := Confusion{Classes: slices.Repeat([]string{"a"}, classes), Counts: slices.Repeat([][]int{row}, classes)}
	if size := render(t, large).Bounds().Size(); max(size.X, size.Y) > 3*matrixSide {
		t.Errorf("the picture's size is %v", size)
	}
}
