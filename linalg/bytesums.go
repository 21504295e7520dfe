package linalg

import (
	"iter"
	"slices"
	"sync"
	"sync/atomic"

	"gonum.org/v1/gonum/floats"

	"github.com/mnistridge/mnistridge/internal/memory"
	"github.com/mnistridge/mnistridge/internal/micro"
	"github.com/mnistridge/mnistridge/internal/parallel"
	"github.com/mnistridge/mnistridge/internal/tiling"
)

const (
	// maxByteBlock keeps a block's packed rows within the L2 cache.
	maxByteBlock = 960
	// stripeRows is how many rows of the result share a lock.
	stripeRows = 16
)

// AddByteSums adds XᵀX to one half of gram, and X's rows to totals as
// [Engine.AddRows] does, in one pass on the integer units. X must satisfy
// [View.IsBytes]. Sums that start as integers stay exact below 2⁵³.
func (e Engine) AddByteSums(gram Dense, half Half, totals Dense, x View, groups []int32) {
	checkGroups(totals, x, groups)
	e.addByteSums(gram, half, totals, x, nil, groups)
}

// AddListedByteSums is [Engine.AddByteSums] for the listed rows of X. Groups, unless it is nil,
// has an element for each of those.
func (e Engine) AddListedByteSums(gram Dense, half Half, totals Dense, x View, rows []int, groups []int32) {
	checkListedGroups(totals, x, len(rows), groups)
	if len(rows) == 0 {
		return
	}
	checkRows(rows, x.stored.Rows)
	e.addByteSums(gram, half, totals, x, rows, groups)
}

// addByteSums sums the listed rows of x, or all of them if the list is nil.
func (e Engine) addByteSums(gram Dense, half Half, totals Dense, x View, listed []int, groups []int32) {
	source := byteRows{stored: x.stored, listed: listed}
	rows, cols := source.len(), x.stored.Cols
	gram.mustBeSquare()
	if !x.IsBytes() {
		panic(errNotBytes)
	}
	if gram.Cols != cols {
		panic(errResult)
	}
	if rows == 0 || cols == 0 {
		return
	}
	backend := e.micro()
	sizes := backend.Sizes()
	ownTotals := memory.Borrow(totals.Rows * cols)
	defer ownTotals.Release()
	clear(ownTotals.Data)
	job := &byteJob{
		backend: backend, x: source, groups: groups, band: half.band(),
		gram: gram, totals: Dense{Rows: totals.Rows, Cols: cols, Stride: cols, Data: ownTotals.Data},
		side:    tiling.EvenSize(cols, maxByteBlock, sizes.ByteTileCols),
		stripes: make([]parallel.Mutex, tiling.CeilDiv(cols, stripeRows)),
	}
	team := e.team().Worth(float64(rows) * float64(cols) * (float64(cols)/16 + 8))
	job.order = chooseOrder(team, &job.x, groups, job.side, sizes.ByteTileRows)
	if job.order == nil {
		job.run(team)
		job.finish(team, totals)
		return
	}
	stride := tiling.OddStride(cols)
	scratch := memory.Borrow(cols * stride)
	defer scratch.Release()
	job.gram = Dense{Rows: cols, Cols: cols, Stride: stride, Data: scratch.Data}
	job.band = micro.UpperTriangle()
	team.Batches(cols, stripeRows, func(first, end int) {
		for i := first; i < end; i++ {
			clear(job.gram.Row(i)[i:])
		}
	})
	job.run(team)
	job.finish(team, totals)
	addInStoredOrder(team, gram, half.band(), job.gram, job.order)
}

// run sums every block.
func (job *byteJob) run(team parallel.Team) {
	rows, cols, sizes := job.x.len(), job.x.stored.Cols, job.backend.Sizes()
	blocks := tiling.Cut(cols, cols, job.side, job.side, job.band)

	// Each worker that visits a block must drain it, so short data is shared
	// out by block, and long data by chunk of rows.
	chunks := tiling.CeilDiv(rows, sizes.ByteDepth)
	if len(blocks) == 1 && chunks > team.Workers { // sums of bytes are exact, so the cut may suit the team
		chunks = tiling.RoundUp(chunks, team.Workers)
	}
	depth := tiling.PartSize(rows, chunks, 8)
	span := depth
	if len(blocks) > 1 && chunks < 16*team.Workers {
		span *= tiling.CeilDiv(chunks, tiling.CeilDiv(4*team.Workers, len(blocks)))
	}
	parts := tiling.CeilDiv(rows, span)
	team.Run(len(blocks)*parts, func(tasks iter.Seq[int]) {
		var worker *byteWorker
		for task := range tasks {
			if worker == nil {
				worker = job.newWorker(len(blocks) > 1)
			}
			from := task % parts * span
			for k := from; k < min(from+span, rows); k += depth {
				worker.add(blocks[task/parts], k, min(k+depth, rows))
			}
		}
		if worker != nil {
			worker.drain()
			idleByteBuffers.Put(worker.byteBuffers)
		}
	})
}

// A byteJob is what the workers of one AddByteSums share.
type byteJob struct {
	backend *micro.Backend
	x       byteRows
	groups  []int32
	band    micro.Band
	side    int     // of a block
	order   []int32 // the column of x in each place of gram; nil if they are as stored

	gram       Dense
	stripes    []parallel.Mutex // guard gram's rows
	drains     atomic.Int64     // so far
	totals     Dense            // of x alone
	totalsLock parallel.Mutex
}

// finish undoes the panels' offset and the kernels' bias. With a = x + offset and b = y + offset,
//
//	Σ x·y = Σ a·(b − bias) + (bias − offset)·Σ a − offset·Σ y.
func (job *byteJob) finish(team parallel.Team, totals Dense) {
	scratch := memory.Borrow(2 * totals.Cols)
	defer scratch.Release()
	columnSums, ones := scratch.Data[:totals.Cols], scratch.Data[totals.Cols:]
	for j := range ones {
		columnSums[j], ones[j] = 0, 1
	}
	for group := range totals.Rows {
		floats.Add(totals.Row(group), job.totals.Row(group))
		floats.Add(columnSums, job.totals.Row(group))
	}
	if job.order != nil {
		stored := slices.Clone(columnSums)
		for place, j := range job.order {
			columnSums[place] = stored[j]
		}
	}
	bias := float64(job.backend.ByteBias())
	offset := float64(job.x.stored.Kind.ByteOffset())
	if bias == 0 && offset == 0 {
		return
	}
	team.Batches(len(columnSums), stripeRows, func(first, end int) {
		for i := first; i < end; i++ {
			from, to := job.band.Span(i, i+1, job.gram.Cols)
			row := job.gram.Row(i)[from:to]
			if bias != offset {
				packedSum := columnSums[i] + offset*float64(job.x.len())
				floats.AddScaled(row, (bias-offset)*packedSum, ones[from:to])
			}
			if offset != 0 {
				floats.AddScaled(row, -offset, columnSums[from:to])
			}
		}
	})
}

// addByteRows is [Engine.AddRows] for bytes. Their sums are exact in any order.
func (e Engine) addByteRows(totals Dense, x *micro.Matrix, groups []int32) {
	batch := max(1<<19/x.Cols, 1)
	var lock parallel.Mutex
	e.team().Worth(2*float64(x.Rows)*float64(x.Cols)).Run(tiling.CeilDiv(x.Rows, batch), func(tasks iter.Seq[int]) {
		sums, rows := e.micro().NewByteTotals(totals.Rows, x.Cols), 0
		drain := func() {
			lock.Lock()
			defer lock.Unlock()
			sums.Drain(totals.Data, totals.Stride, totals.Cols)
		}
		for task := range tasks {
			rows += batch
			if rows > micro.MaxTotalRows {
				drain()
				rows = batch
			}
			part := x.Slice(task*batch, min((task+1)*batch, x.Rows), 0, x.Cols)
			sums.Add(&part, groups[min(task*batch, len(groups)):])
		}
		drain()
	})
}

// A byteWorker sums one block at a time in int32, for as long as it safely can.
type byteWorker struct {
	*byteJob
	*byteBuffers
	block   tiling.Block
	rows    int // summed since the last drain
	sorter  rowSorter
	columns []int32 // the order of a block's columns, counted from its first
}

// byteBuffers take a while to clear, and draining leaves them so: they are kept.
type byteBuffers struct {
	owner       *micro.Backend
	size, depth int
	a, b        *micro.BytePanel
	sums        *micro.ByteSums
	totalRows   int // of rowSums
	rowSums     *micro.ByteTotals
	gathered    []byte // listed rows, on their way to a panel
}

var idleByteBuffers sync.Pool

func (job *byteJob) newWorker(offDiagonal bool) *byteWorker {
	backend, size := job.backend, min(job.side, job.x.stored.Cols)
	depth := min(backend.Sizes().ByteDepth, job.x.len())
	buffers, _ := idleByteBuffers.Get().(*byteBuffers)
	reusable := buffers != nil && buffers.owner == backend && buffers.size == size && buffers.depth >= depth
	if !reusable {
		buffers = &byteBuffers{
			owner: backend, size: size, depth: depth,
			a: backend.NewBytePanel(depth, size), sums: backend.NewByteSums(size, size),
		}
	}
	if offDiagonal && buffers.b == nil {
		buffers.b = backend.NewBytePanel(buffers.depth, size)
	}
	if buffers.totalRows != job.totals.Rows {
		buffers.totalRows = job.totals.Rows
		buffers.rowSums = backend.NewByteTotals(job.totals.Rows, size)
	}
	return &byteWorker{byteJob: job, byteBuffers: buffers}
}

// add sums rows [from, to), which fit one panel, for block b.
func (w *byteWorker) add(b tiling.Block, from, to int) {
	if b != w.block || w.rows+to-from > micro.MaxByteRows {
		w.drain()
	}
	w.block = b
	w.rows += to - from
	if !b.OnDiagonal() {
		w.pack(w.a, from, to, b.I0, b.I1, false)
		w.pack(w.b, from, to, b.J0, b.J1, false)
		w.sums.Add(w.a, w.b, micro.Everything())
		return
	}
	w.pack(w.a, from, to, b.I0, b.I1, true)
	w.sums.Add(w.a, w.a, w.band)
}

func (w *byteWorker) pack(panel *micro.BytePanel, from, to, j0, j1 int, addRows bool) {
	if w.order != nil {
		w.packInOrder(panel, from, to, j0, j1, addRows)
		return
	}
	// A batch that is summed is still in the L1 cache when it is packed.
	batch := max((16<<10)/(j1-j0)&^7, 8)
	panel.Reset()
	for i := from; i < to; i += batch {
		part := w.x.slice(w.backend, &w.gathered, i, min(i+batch, to), j0, j1)
		if addRows {
			w.rowSums.Add(&part, w.groups[min(i, len(w.groups)):])
		}
		panel.Append(&part)
	}
}

func (w *byteWorker) packInOrder(panel *micro.BytePanel, from, to, j0, j1 int, addRows bool) {
	part := w.x.slice(w.backend, &w.gathered, from, to, j0, j1)
	if addRows { // this reads the rows in turn, and leaves them in the cache
		w.rowSums.Add(&part, w.groups[min(from, len(w.groups)):])
	}
	w.columns = w.columns[:0]
	for _, j := range w.order[j0:j1] {
		w.columns = append(w.columns, j-int32(j0))
	}
	w.backend.PackInOrder(panel, &part, w.sorter.sort(w.groups, from, to), w.columns)
}

func (w *byteWorker) drain() {
	if w.rows == 0 {
		return
	}
	b := w.block
	corner, band := w.gram.Data[b.I0*w.gram.Stride+b.J0:], w.band.From(b.I0, b.J0)
	// Workers end together, so each starts on a stripe of its own.
	first, count := b.I0/stripeRows, tiling.CeilDiv(b.I1, stripeRows)-b.I0/stripeRows
	start := int(w.drains.Add(1))
	for n := range count {
		stripe := first + (start+n)%count
		top, end := max(stripe*stripeRows, b.I0), min((stripe+1)*stripeRows, b.I1)
		w.stripes[stripe].Lock()
		w.sums.Drain(corner, w.gram.Stride, top-b.I0, end-b.I0, b.Cols(), band)
		w.stripes[stripe].Unlock()
	}
	if b.OnDiagonal() {
		w.totalsLock.Lock()
		w.rowSums.Drain(w.totals.Data[b.J0:], w.totals.Stride, b.Cols())
		w.totalsLock.Unlock()
	}
	w.rows = 0
}
