package joinery

// File is the content of one of the user's files, as it was saved, and the name that findings give it.
type File struct {
	Name string
	Data []byte
}
