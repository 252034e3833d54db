// Package proxy gives every program on a node the same proxy behaviour from one setting.
//
// NO_PROXY has no standard: Go, curl, wget, apt, Python, Java and Windows each
// read a list in their own way. The usual path through the package is:
//
//   - [Parse] reads proxy URLs and a no-proxy list as people write them.
//   - [Settings.Complete] adds what a cluster needs, or [Settings.Lint] says what is missing.
//   - A renderer, such as [Settings.SystemdDropIn], writes the settings in one consumer's dialect.
//
// [Input.Explain] says what each client does with a URL, and why. [Layers.Resolve] gives what
// Kubermatic's levels of settings come to; package kkp reads and writes its objects.
//
// Printing or marshalling [Settings] never shows a password, and neither does a finding.
// Only [URL.Reveal], [Settings.ProxyFunc] and the renderers give it out.
//
// All types are plain values, safe for concurrent use as long as nobody writes to them.
package proxy
