module github.com/histstore/histstore/interop

go 1.26.0

replace github.com/histstore/histstore => ../
