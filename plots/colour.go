package plots

import (
	"image/color"
	"math"
)

type rgba = color.RGBA

var (
	white = rgba{R: 255, G: 255, B: 255, A: 255}
	pale  = rgba{R: 230, G: 230, B: 230, A: 255}
	grey  = rgba{R: 110, G: 110, B: 110, A: 255}
	ink   = rgba{R: 25, G: 25, B: 25, A: 255}
)

func rgb(hex uint32) rgba {
	return rgba{R: uint8(hex >> 16), G: uint8(hex >> 8), B: uint8(hex), A: 255}
}

// mix returns the colour that lies a share t of the way from a to b.
func mix(a, b rgba, t float64) rgba {
	channel := func(a, b uint8) uint8 { return uint8(float64(a) + t*(float64(b)-float64(a)) + 0.5) }
	return rgba{R: channel(a.R, b.R), G: channel(a.G, b.G), B: channel(a.B, b.B), A: 255}
}

// classColour returns the colour of a class or series. Seven hues are Okabe and
// Ito's, with a deeper yellow, and three are Paul Tol's, all chosen for
// colour-blind readers. Further classes repeat them in darker shades.
func classColour(class int) rgba {
	hues := [...]uint32{
		0x0072b2, 0xe69f00, 0x009e73, 0xcc79a7, 0xd55e00, 0x56b4e9, 0xd8c820,
		0x332288, 0x882255, 0x999933,
	}
	lap := class / len(hues)
	return mix(rgb(hues[class%len(hues)]), ink, 0.25*float64(lap%3))
}

// A ramp is a run of evenly spaced colours.
type ramp []uint32

// The coloured ramps are ColorBrewer's Blues and RdBu.
var (
	greys     = ramp{0x000000, 0xffffff}
	blues     = ramp{0xffffff, 0xc6dbef, 0x6baed6, 0x2171b5, 0x08306b}
	blueToRed = ramp{
		0x053061, 0x2166ac, 0x4393c3, 0x92c5de, 0xd1e5f0, 0xf7f7f7,
		0xfddbc7, 0xf4a582, 0xd6604d, 0xb2182b, 0x67001f,
	}
)

// at returns the colour a share t of the way along, or the nearer end.
func (r ramp) at(t float64) rgba {
	position := math.Min(math.Max(t, 0), 1) * float64(len(r)-1)
	i := min(int(position), len(r)-2)
	return mix(rgb(r[i]), rgb(r[i+1]), position-float64(i))
}
