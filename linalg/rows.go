package linalg

import (
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/mnistridge/mnistridge/internal/finite"
	"github.com/mnistridge/mnistridge/internal/memory"
	"github.com/mnistridge/mnistridge/internal/micro"
)

// RowMajor returns v, or a float64 copy if v is transposed, shifted or scaled.
func (v View) RowMajor() View {
	if !v.transposed && v.stored.Plain() {
		return v
	}
	return v.Clone().View()
}

// Clone returns a float64 copy.
func (v View) Clone() Dense {
	d := NewDense(v.Dims())
	d.CopyFrom(v)
	return d
}

// FindNonFinite returns the first element that is NaN or infinite.
func (v View) FindNonFinite() (i, j int, found bool) {
	rows, cols := v.Dims()
	if v.IsBytes() || cols == 0 {
		return 0, 0, false
	}
	height := min(rows, max(8, 4096/cols))
	scratch := memory.Borrow(height * cols)
	defer scratch.Release()
	for top := 0; top < rows; top += height {
		batch := Dense{Rows: min(height, rows-top), Cols: cols, Stride: cols, Data: scratch.Data}
		part := v.Slice(top, top+batch.Rows, 0, cols)
		if part.inPlace() && !part.transposed {
			batch.Stride, batch.Data = part.stored.Stride, part.stored.Float64s()
		} else {
			batch.CopyFrom(part)
		}
		for i := range batch.Rows {
			// A sum is quicker than a search, and is finite if all its terms are small enough.
			if row := batch.Row(i); finite.Not(floats.Sum(row)) {
				if j := slices.IndexFunc(row, finite.Not); j >= 0 {
					return top + i, j, true
				}
			}
		}
	}
	return 0, 0, false
}

// A RowBuffer collects rows. It keeps their stored type for as long as they all
// have the same one, and turns to float64 otherwise. Its zero value is empty.
type RowBuffer struct {
	rows     micro.Matrix
	expected int
}

// Expect says how many rows will come, so that the buffer need not grow.
func (b *RowBuffer) Expect(rows int) { b.expected = rows }

// Reset empties the buffer, and keeps its memory.
func (b *RowBuffer) Reset() { b.rows = micro.Matrix{Data: b.rows.Data[:0]} }

// Append adds the listed rows of v.
func (b *RowBuffer) Append(v View, rows []int) { b.AppendWith(Engine{Threads: 1}, v, rows) }

// AppendWith is [RowBuffer.Append] on an engine's threads.
func (b *RowBuffer) AppendWith(e Engine, v View, rows []int) {
	m := &b.rows
	v = v.RowMajor()
	if m.Rows == 0 {
		m.Kind = v.stored.Kind
		m.Cols, m.Stride = v.stored.Cols, v.stored.Cols
	}
	if m.Cols != v.stored.Cols {
		panic(errAppend)
	}
	if m.Kind != v.stored.Kind {
		if m.Kind != micro.Float64 {
			*m = b.View().Clone().View().stored
		}
		if v.stored.Kind != micro.Float64 {
			v = v.Clone().View()
		}
	}
	width := m.Cols * m.Kind.Size()
	if need := (m.Rows + len(rows)) * width; need > cap(m.Data) {
		m.Data = append(memory.Aligned[uint8](max(need, b.expected*width, 2*len(m.Data)))[:0], m.Data...)
	}
	m.Data = m.Data[:(m.Rows+len(rows))*width]
	e.gatherRows(m.Data[m.Rows*width:], v.stored, rows)
	m.Rows += len(rows)
}

// gatherRows fills dst with the listed rows of src.
func (e Engine) gatherRows(dst []byte, src micro.Matrix, rows []int) {
	const batchBytes = 128 << 10
	backend, team := e.micro(), e.team().Worth(8*float64(len(dst)))
	if team.Workers == 1 {
		backend.GatherRows(dst, &src, rows)
		return
	}
	checkRows(rows, src.Rows)
	width, shared := len(dst)/len(rows), src // only this copy need be on the heap
	team.Batches(len(rows), max(batchBytes/width, 1), func(from, to int) {
		backend.GatherRows(dst[from*width:], &shared, rows[from:to])
	})
}

// checkRows panics unless the listed rows are among so many. It comes before any tasks, since
// no caller could recover from a panic on another goroutine.
func checkRows(listed []int, rows int) {
	if slices.Min(listed) < 0 || slices.Max(listed) >= rows {
		panic(errRow)
	}
}

// View returns the rows. It is valid until the buffer changes.
func (b *RowBuffer) View() View { return View{stored: b.rows} }

// SetColumns fills the buffer with the listed columns of v.
func (b *RowBuffer) SetColumns(v View, columns []int) {
	src := v.RowMajor().stored
	size := src.Kind.Size()
	data := slices.Grow(b.rows.Data[:0], max(src.Rows*len(columns)*size, 16))
	for i := range src.Rows {
		row := src.Data[i*src.Stride*size:][:src.Cols*size]
		for _, j := range columns {
			data = append(data, row[j*size:(j+1)*size]...)
		}
	}
	b.rows = micro.Matrix{Kind: src.Kind, Rows: src.Rows, Cols: len(columns), Stride: len(columns), Data: data}
}
