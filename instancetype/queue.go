package instancetype

import "container/heap"

// queue is a priority queue.
type queue[T any] struct {
	items  []T
	before func(a, b T) bool
}

func (q *queue[T]) add(item T) {
	q.items = append(q.items, item)
	heap.Fix(q, len(q.items)-1)
}

func (q *queue[T]) take() T {
	first := q.items[0]
	heap.Pop(q)
	return first
}

func (q *queue[T]) Len() int           { return len(q.items) }
func (q *queue[T]) Less(i, j int) bool { return q.before(q.items[i], q.items[j]) }
func (q *queue[T]) Swap(i, j int)      { q.items[i], q.items[j] = q.items[j], q.items[i] }

// Push and Pop complete heap.Interface. Add and take pass the items around it, which saves boxing them.
func (q *queue[T]) Push(any) {}

func (q *queue[T]) Pop() any {
	q.items = q.items[:len(q.items)-1]
	return nil
}
