package table

import "github.com/mnistridge/mnistridge/internal/roles"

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

// planRow returns the runs that make up a row.
func planRow(r roles.Assignment, h *head) []run {
	cells := make([]run, h.Count())
	assign := func(role role, columns ...int) {
		for dest, column := range columns {
			if column != roles.None {
				cells[column] = run{role: role, dest: dest}
			}
		}
	}
	assign(featureCell, r.Features...)
	assign(targetCell, r.Targets...)
	assign(classCell, r.Class)
	assign(weightCell, r.Weight)

	if r.Predicting {
		// The header may name labels that the rows leave out altogether.
		for n := len(cells); n > h.Width && cells[n-1].role == skipCell && n-1 != r.ID; n-- {
			cells = cells[:n-1]
		}
	}

	var runs []run
	for column, cell := range cells {
		cell.column, cell.count = column, 1
		cell.id = column == r.ID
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
