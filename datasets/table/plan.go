package table

import "github.com/mnistridge/mnistridge/internal/roles"

// A role is what the parser does with a cell.
type role uint8

const (
	skipCell role = iota
	featureCell
	targetCell
	textCell
	weightCell
)

// A run is a stretch of columns with one role, whose values are stored side by side.
type run struct {
	role   role
	column int // the first
	count  int
	dest   int  // where the first value goes, among the features, the targets or the dictionaries
	id     bool // the one column is also the row's identifier
}

// planRow returns the runs that make up a row.
func (f *File) planRow() []run {
	r, h := f.roles, f.head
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
	assign(weightCell, r.Weight)
	for t, d := range f.texts {
		cells[d.column] = run{role: textCell, dest: t}
	}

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
	isNext := r.role == skipCell || r.dest+r.count == next.dest
	return r.role == next.role && r.role != textCell && !r.id && !next.id && isNext
}

// cellsPerRow returns the number of cells that every row must have.
func (f *File) cellsPerRow() int {
	last := &f.plan[len(f.plan)-1]
	return last.column + last.count
}
