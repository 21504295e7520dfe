package plots

import (
	"image"
	"image/draw"
	"math"
)

type shape int

const (
	circle shape = iota
	triangle
	square
	diamond
	wedge
	plus
	saltire
	ring

	// classShapes shares no factor with the number of hues, so pairs are slow to repeat.
	classShapes = int(ring)
)

// An outline is a shape with about the area of a circle of that radius.
type outline struct {
	shape  shape
	radius float64
}

// distance returns roughly how far (x, y) lies outside the outline.
func (o outline) distance(x, y float64) float64 {
	r := o.radius
	switch o.shape {
	case triangle:
		return max(y, math.Abs(x)*math.Sqrt(3)/2-y/2) - 0.72*r
	case square:
		return max(math.Abs(x), math.Abs(y)) - 0.87*r
	case diamond:
		return outline{square, r}.distance((x+y)/math.Sqrt2, (x-y)/math.Sqrt2)
	case wedge:
		return outline{triangle, r}.distance(x, -y)
	case plus:
		x, y = math.Abs(x), math.Abs(y)
		return max(max(x, y)-1.2*r, min(x, y)-0.45*r)
	case saltire:
		return outline{plus, r}.distance((x+y)/math.Sqrt2, (x-y)/math.Sqrt2)
	case ring:
		return math.Abs(math.Hypot(x, y)-r) - 0.8
	default:
		return math.Hypot(x, y) - r
	}
}

// sprite returns the share of each pixel that the outline covers, around the origin.
func (o outline) sprite() *image.Alpha {
	reach := int(1.5*o.radius) + 1
	mask := image.NewAlpha(image.Rect(-reach, -reach, reach+1, reach+1))
	for y := -reach; y <= reach; y++ {
		for x := -reach; x <= reach; x++ {
			cover := min(max(0.5-o.distance(float64(x), float64(y)), 0), 1)
			mask.Pix[mask.PixOffset(x, y)] = uint8(255 * cover)
		}
	}
	return mask
}

// A marker is a coloured outline with a rim, which parts it from its neighbours.
type marker struct {
	outline
	colour, rimColour rgba
	rim               float64
}

// classMarker returns the marker of a class or series; a negative class is unknown.
func classMarker(class int, radius float64) marker {
	if class < 0 {
		return marker{outline{saltire, radius}, ink, white, 0.7}
	}
	return marker{outline{shape(class % classShapes), radius}, classColour(class), white, 0.7}
}

// ringAround returns the marker that singles out another of that radius.
func ringAround(radius float64) marker {
	return marker{outline: outline{ring, 1.3*radius + 2.5}, colour: ink}
}

func (c *canvas) mark(m marker, p point) {
	if m.rim > 0 {
		c.stamp(outline{m.shape, m.radius + m.rim}, m.rimColour, p)
	}
	c.stamp(m.outline, m.colour, p)
}

func (c *canvas) stamp(o outline, colour rgba, p point) {
	mask := c.sprites[o]
	if mask == nil {
		mask = o.sprite()
		c.sprites[o] = mask
	}
	target := mask.Rect.Add(p.pixel())
	draw.DrawMask(c.pixels, target, image.NewUniform(colour), image.Point{}, mask, mask.Rect.Min, draw.Over)
}
