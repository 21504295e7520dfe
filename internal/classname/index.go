package classname

import (
	"slices"
	"strings"

	"github.com/mnistridge/mnistridge/internal/limits"
)

// An Index numbers classes in the order in which it meets them.
// Its zero value is empty.
type Index struct {
	names []string
	ids   map[string]int32
}

// Add returns the number of a class, which it adds if it is new.
func (c *Index) Add(name string) (int32, error) {
	if id, ok := c.ids[name]; ok {
		return id, nil
	}
	if len(c.names) == limits.MaxClasses {
		return 0, limits.ErrTooManyClasses
	}
	if err := limits.CheckNames(name); err != nil {
		return 0, err
	}
	if c.ids == nil {
		c.ids = map[string]int32{}
	}
	name = strings.Clone(name) // it may point into a reader's buffer
	id := int32(len(c.names))
	c.names = append(c.names, name)
	c.ids[name] = id
	return id, nil
}

// Names returns the classes' names, by number. The caller must not change them.
func (c *Index) Names() []string { return slices.Clip(c.names) }
