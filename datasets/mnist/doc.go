// Package mnist reads MNIST, Fashion-MNIST and other sets of labelled images in
// the IDX format.
//
// [Cache.Load] returns a built-in set, which it fetches the first time. [Open]
// reads any folder of IDX files. Uncompressed images are mapped into memory and
// never copied.
//
// MNIST is the work of Yann LeCun, Corinna Cortes and Christopher Burges.
// Fashion-MNIST is by Han Xiao, Kashif Rasul and Roland Vollgraf of Zalando.
package mnist
