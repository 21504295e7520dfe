package micro

import "unsafe"

// At returns the address of element (i, j), in a panel of float64.
func (p *Panel) At(i, j int) *float64 { return (*float64)(unsafe.Pointer(&p.data[p.index(i, j)])) }

// Get returns element (i, j), in a panel of either kind.
func (p *Panel) Get(i, j int) float64 { return p.read(unsafe.Pointer(&p.data[p.index(i, j)])) }
