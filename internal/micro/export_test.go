package micro

// At returns the address of element (i, j).
func (p *Panel) At(i, j int) *float64 { return &p.data[p.index(i, j)] }
