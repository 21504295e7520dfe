package main

import (
	"fmt"
	"strings"
	"testing"

	"github.com/mnistridge/mnistridge/internal/numpy"
)

func TestATableIsNotMistakenForAnotherFormat(t *testing.T) {
	s := newSession(t, "train-images-idx3-ubyte.csv", pets, "book.xlsm", "PK\x03\x04 [Content_Types].xml")
	for _, name := range []string{"PK", "PKa", "PK.npy", "MATLAB 5 grade", "SQLite format 3", "BZh91AY", "%PDF-share"} {
		s.write("t.csv", name+",label\n1,a\n2,b\n")
		s.run("train t.csv -o m.npz", "2 rows")
		s.run("predict m.npz t.csv", "a\nb\n")
		s.fails("sums t.csv -o t.csv", "also an input")
	}
	s.run("train train-images-idx3-ubyte.csv", "6 rows")
	s.fails("train book.xlsm", "Excel workbook")
	s.run("sums t.csv -o sums.zip")
	s.run("train sums.zip", "2 rows")
}

func TestEmptyPartsAddNothing(t *testing.T) {
	s := newSession(
		t,
		"pets.csv",
		pets,
		"none.csv",
		"",
		"header.csv",
		"label,size,noise\n",
		"denied.csv",
		"Access denied\n",
		"years.csv",
		"2019,2020,won\n3,4,1\n5,1,0\n",
		"no-years.csv",
		"2019,2020,won\n",
		"y.txt",
		"a\nb\n",
		"weighed.csv",
		"x,w,y\n1,1,a\n2,1,b\n",
		"weightless.csv",
		"x,w,y\n1,0,a\n",
	)
	s.run("train pets.csv -o want.npz")
	s.run("sums none.csv pets.csv header.csv -o all.npz", "6 rows")
	s.run("sums all.npz header.csv -o all.npz", "6 rows")
	for _, data := range []string{"header.csv pets.csv", "none.csv pets.csv header.csv"} {
		s.run("train -o m.npz " + data)
		if s.read("m.npz") != s.read("want.npz") {
			t.Errorf("%s gives another model", data)
		}
		s.run("eval m.npz "+data, "6 right")
		s.run("predict m.npz "+data, "prediction\ncat\ncat\ncat\ndog\ndog\ndog\n")
		s.run("cv --folds 2 " + data)
	}
	s.run("train years.csv no-years.csv", "2 rows")
	s.run("sums weighed.csv --weight w -o w.npz")
	s.run("sums w.npz weightless.csv -o w.npz")
	s.fails("train none.csv header.csv", "none.csv is empty")
	s.fails("train pets.csv --test header.csv", "no rows")
	s.fails("train denied.csv pets.csv", `"size" is missing`)
	s.fails("eval m.npz pets.csv denied.csv", `"size" is missing`)

	s.save("x.npy", numpy.Array{Shape: []int{2, 1}, Numbers: []float64{1, 2}})
	s.save("no-x.npy", numpy.Array{Shape: []int{0, 1}})
	s.save("no-y.npy", numpy.Vector(nil))
	s.run("train no-x.npy x.npy --labels no-y.npy --labels y.txt", "2 rows")
	s.fails("train no-x.npy x.npy --labels y.txt --labels y.txt", "its labels in y.txt are not")
	s.fails("train x.npy x.npy --labels y.txt --labels no-y.npy", "has none")
	s.fails("train x.npy x.npy --labels y.txt --labels none.csv", "no labels for the 2 rows")
}

func TestLabelsAreJudgedOnAllRows(t *testing.T) {
	s := newSession(t, "shard.csv", lines("x,kind", 100, func(i int) string { return fmt.Sprintf("%d,k%d", i, i%86) }))
	s.fails("train shard.csv", "86 distinct values")
	s.run("train shard.csv shard.csv", "86 classes")
	s.run("sums shard.csv -o shard.npz")
	s.fails("train shard.npz", "86 distinct values")
	s.run("train shard.npz shard.npz", "86 classes")
	s.run("train shard.npz shard.csv", "86 classes")

	// No one of these has enough rows to be judged.
	for part := range 3 {
		s.write(
			fmt.Sprint(part, ".csv"),
			lines("x,id", 10, func(i int) string { return fmt.Sprintf("%d,u%d", i, 10*part+i) }),
		)
	}
	s.run("sums 0.csv 1.csv -o ids.npz")
	for _, command := range []string{
		"train 0.csv 1.csv", "train ids.npz", "train --model softmax 0.csv 1.csv", "cv 0.csv 1.csv",
	} {
		s.fails(command+" 2.csv", "the 30 labels have 30 distinct values")
	}

	// An array of whole numbers is taken to be classes, summed or not.
	numbers := numpy.Array{Shape: []int{30}, Integer: true}
	for i := range 30 {
		numbers.Numbers = append(numbers.Numbers, float64(i))
	}
	s.save("n.npy", numbers)
	s.run("sums n.npy --labels n.npy -o n.npz")
	s.run("train n.npz", "30 classes")
}

func TestTheLabelMayBeAPartition(t *testing.T) {
	s := newSession(t, "whole.csv", "x,z,label\n1,5,1\n2,4,1\n8,5,2.5\n9,7,2.5\n")
	parts := func(header string, folders ...string) string {
		s.write(folders[0]+"/part-0.csv", header+"1,5\n2,4\n")
		s.write(folders[1]+"/part-0.csv", header+"8,5\n9,7\n")
		return folders[0] + "/part-0.csv " + folders[1] + "/part-0.csv"
	}
	for _, c := range []struct{ data, flags string }{
		{parts("x,z\n", "a/label=1.0/day=1", "a/label=2%2E5/day=1"), ""},
		{parts("", "b/_c2=1", "b/_c2=2.5"), "--label _c2"},
	} {
		for kind, result := range map[string]string{" --classify": "4 right", " --regress": "R² 0.98"} {
			s.run("train whole.csv -o want.npz" + kind)
			s.run("train -o m.npz " + c.data + " " + c.flags + kind)
			s.wantWeights("m.npz", weightsOf("want.npz")...)
			s.run("eval m.npz "+c.data, result)
			s.run("eval m.npz whole.csv", result)
			s.run("eval m.npz " + strings.Fields(c.data)[0])
		}
	}

	species := parts("x,z\n", "c/species=cat", "c/species=dog")
	const nameIt = "name the label column with --label"
	s.fails("train "+species, `a partition in its folder's name ("species"); `+nameIt)
	s.fails("sums -o x.npz "+strings.Fields(species)[0], nameIt)
	s.run("train --label z "+species, "3 classes")
	s.fails("train --regress --label species "+species, "must be a finite number")
	s.fails("train --regress --label species,z "+species, "the only target")
	s.run("train "+parts("x,label\n", "d/y=2023", "d/y=2024"), "3 classes")
	s.fails("train "+parts("x,z\n", "e/y=2023", "e/y=2024"), nameIt)
	s.fails("train "+parts("x,y\n", "g/target=arm", "g/target=x86"), nameIt)
	s.run("train g/target=arm/part-0.csv", "2 classes")
	s.run("train "+species+" --label species "+parts("x,z\n", "c/species=emu", "c/species=__HIVE_DEFAULT_PARTITION__"),
		"6 rows", "3 classes", "2 rows with no label")
}

func TestNamesHaveALimit(t *testing.T) {
	longest := strings.Repeat("é", 1000)
	s := newSession(t, "fits.csv", longest+",y\n1,a\n2,"+longest+"\n", "x.csv", "1\n2\n", "y.txt", "a\nx"+longest+"\n",
		"class.csv", "x,y\n1,a\n2,x"+longest+"\n", "column.csv", "x"+longest+",b,y\n1,1,1\n2,2,2\n",
		"label.csv", "x,x"+longest+"\n1,1\n2,2\n")
	s.save("y.npy", numpy.Strings([]string{"a", "x" + longest}))
	s.run("train fits.csv -o m.npz")
	s.run("train column.csv --columns b")
	for _, data := range []string{
		"class.csv", "column.csv", "label.csv", "label.csv --regress", "x.csv --labels y.txt", "x.csv --labels y.npy",
	} {
		s.fails("train "+data, "has 1001 characters, and the limit is 1000")
	}
	s.write(
		"wide.csv",
		longest+","+strings.ReplaceAll(lines("c", 40_000, func(i int) string { return fmt.Sprint("c", i) }), "\n", ",")+
			"y\n"+strings.Repeat("1,", 40_002)+"a\n",
	)
	s.fails("train wide.csv", "the limit is 838")
}

func TestALoneLineAmongPartsWithNoHeaderIsRefused(t *testing.T) {
	s := newSession(t, "rows.csv", "1,2,3,cat\n4,5,7,dog\n")
	s.run("sums rows.csv -o rows.npz")
	for _, line := range []string{"Error: access denied for user bob", "one,two,three,cat"} {
		s.write("lone.csv", line+"\n")
		s.fails("train rows.csv lone.csv", "lone.csv")
		s.fails("sums rows.npz lone.csv -o rows.npz", "lone.csv")
	}
	for _, row := range []string{"NA,NA,NA,cat", "$1.20,$2.00,$3.10,cat"} {
		s.write("lone.csv", row+"\n")
		s.run("train rows.csv lone.csv", "3 rows")
		s.run("train rows.npz lone.csv", "3 rows")
	}
}

func TestTargetsAreMatchedByPlaceIfOneTableHasNoHeader(t *testing.T) {
	const rows = "1,2,2,50\n2,1,4,70\n3,5,6,10\n"
	s := newSession(t, "named.csv", "a,b,u,v\n"+rows, "bare.csv", rows)
	s.run("sums named.csv --regress --label u --columns a,b -o u.npz")
	s.run("sums bare.csv --regress --label 3 --columns 1,2 -o 3.npz")
	s.run("sums bare.csv --regress --label 4 --columns 1,2 -o 4.npz")
	s.run("train u.npz 3.npz", "6 rows")
	s.fails("train u.npz 4.npz", "in other columns")
	s.fails("train 4.npz u.npz", "in other columns")
}

func TestSumsSayWhatWouldKeepThemFromBeingSolved(t *testing.T) {
	s := newSession(t, "wide.csv", "a,b,c,y\n1,2,3,cat\n4,5,7,dog\n",
		"prices.csv", lines("x,price", 60, func(i int) string { return fmt.Sprintf("%d,%d", i%7, 250*i) }))
	s.run("sums -o s.npz wide.csv", "keep the rows")
	s.run("sums -o s.npz prices.csv", "60 rows have 60 classes")
}
