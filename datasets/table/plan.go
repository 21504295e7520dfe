package table

// A role is what the parser does with a cell.
type role uint8

const (
	skipCell role = iota
	featureCell
	targetCell
	classCell
	weightCell
)

// A run is a stretch of columns with one role, whose values are stored side by side.
type run struct {
	role   role
	column int // the first
	count  int
	dest   int  // where the first value goes, among the features or the targets
	id     bool // the one column is also the row's identifier
}

// plan returns the runs that make up a row.
func (r roles) plan(h *head) []run {
	cells := make([]run, h.columnCount())
	assign := func(role role, columns ...int) {
		for dest, column := range columns {
			if column != none {
				cells[column] = run{role: role, dest: dest}
			}
		}
	}
	assign(featureCell, r.features...)
	assign(targetCell, r.targets...)
	assign(classCell, r.class)
	assign(weightCell, r.weight)

	if r.predicting {
		// The header may name labels that the rows leave out altogether.
		for n := len(cells); n > h.width && cells[n-1].role == skipCell && n-1 != r.id; n-- {
			cells = cells[:n-1]
		}
	}

	var runs []run
	for column, cell := range cells {
		cell.column, cell.count, cell.id = column, 1, column == r.id
		if n := len(runs); n > 0 && runs[n-1].continuesInto(cell) {
			runs[n-1].count++
		} else {
			runs = append(runs, cell)
		}
	}
	return runs
}

func (r run) continuesInto(next run) bool {
	return r.role == next.role && !r.id && !next.id && (r.role == skipCell || r.dest+r.count == next.dest)
}

// cellsPerRow returns the number of cells that every row must have.
func (f *File) cellsPerRow() int {
	last := &f.plan[len(f.plan)-1]
	return last.column + last.count
}
