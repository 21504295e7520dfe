package main

import "testing"

func TestSumsStandForTheirRows(t *testing.T) {
	s := newSession(t, "jan.csv", "x,y\n0,a\n1,a\n7,b\n", "feb.csv", "x,y\n9,b\n20,c\n", "twins.csv", "p,q,y\n0.1,0.1,a\n0.7,0.7,b\n0.3,0.3,a\n")
	s.run("train jan.csv feb.csv -o rows.npz")
	s.run("sums jan.csv -o jan.npz", "exact")
	s.run("sums feb.csv -o feb.npz")
	s.run("sums jan.csv -o all.npz")
	s.run("sums all.npz feb.csv -o all.npz", "5 rows")
	for _, data := range []string{"jan.npz feb.npz", "feb.csv jan.npz", "all.npz"} {
		if s.run("train -o m.npz " + data); s.read("m.npz") != s.read("rows.npz") {
			t.Errorf("%s gives another model file than the rows do", data)
		}
	}
	s.run("sums feb.csv --order 2 -o square.npz")
	s.fails("train jan.npz square.npz", "another --scale or --order")
	s.fails("train jan.npz --model lda", "only ridge")
	s.fails("train rows.npz", "is a model file")
	s.fails("eval jan.npz jan.csv", "is a sums file")
	s.fails("sums jan.csv --scale standard --order 2 -o x.npz", "learned from all the rows")

	s.run("sums twins.csv -o twins.npz")
	s.fails("train twins.npz jan.npz", "features")
	s.fails("train twins.npz --lambda 1e-14", "sums --precision double-double")
	s.run("sums twins.csv -o twins.npz --precision double-double")
	s.run("train twins.npz --lambda 1e-14", "double-double")
}
