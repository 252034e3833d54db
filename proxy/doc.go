// Package proxy gives every program on a node the same proxy behaviour from one setting.
//
// NO_PROXY has no standard: Go, curl, wget, apt, Python, Java and Windows each
// read a list in their own way. The usual path through the package is:
//
//   - [Parse] reads proxy URLs and a no-proxy list as people write them.
//   - [Settings.Complete] adds what a cluster needs, or [Settings.Lint] says what is missing.
//   - A renderer, such as [Settings.SystemdDropIn], writes the settings in one consumer's dialect.
//
// Printing or marshalling a value of this package never shows a password. Only
// [URL.Reveal], [Settings.ProxyFunc] and the renderers give it out.
//
// All types are plain values, safe for concurrent use as long as nobody writes to them.
package proxy
