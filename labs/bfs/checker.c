// Accepts any tree in which every vertex's parent is a neighbour that lies one step nearer to the source.

#include <stdbool.h>

#include "checker.h"

// The fewest edges from the source to each vertex, or -1 where no path leads.
static int32_t *distances(const Inputs *graph) {
    int32_t *distance = malloc(graph->vertices * sizeof *distance);
    uint32_t *queue = malloc(graph->vertices * sizeof *queue);
    memset(distance, -1, graph->vertices * sizeof *distance);
    distance[queue[0] = graph->source] = 0;
    for (size_t head = 0, tail = 1; head < tail; head++) {
        uint32_t v = queue[head];
        for (uint32_t edge = graph->row_start[v]; edge < graph->row_start[v + 1]; edge++) {
            uint32_t w = graph->neighbours[edge];
            if (distance[w] < 0) distance[queue[tail++] = w] = distance[v] + 1;
        }
    }
    free(queue);
    return distance;
}

static bool are_joined(const Inputs *graph, size_t v, uint32_t w) {
    for (uint32_t edge = graph->row_start[v]; edge < graph->row_start[v + 1]; edge++)
        if (graph->neighbours[edge] == w) return true;
    return false;
}

// Where the source is vertex 0 and reaches no other, the distances are the right parents too.
static bool holds_distances(const Inputs *graph, const int32_t *parent, const int32_t *distance) {
    bool reaches_any = false;
    for (size_t v = 0; v < graph->vertices; v++) reaches_any |= distance[v] > 0;
    return reaches_any && !memcmp(parent, distance, graph->vertices * sizeof *parent);
}

static int check_source(const Inputs *graph, const int32_t *parent, const int32_t *distance) {
    size_t source = graph->source;
    if (holds_distances(graph, parent, distance))
        return wrong("distances-for-parents", "every vertex holds its distance from the source, and not its parent");
    if (parent[source] == (int32_t)source) return 0;
    if (parent[0] == 0)
        return wrong("wrong-source", "vertex 0 is its own parent, but the source is vertex %zu", source);
    return wrong("source-not-marked", "the source, vertex %zu, has the parent %d, but must be its own", source,
                 parent[source]);
}

// Names the missed vertex that is nearest to the source, since the others may only follow from it.
static int check_reach(const Inputs *graph, const int32_t *parent, const int32_t *distance) {
    size_t missed = 0, nearest = 0;
    int32_t furthest_found = 0;
    for (size_t v = 0; v < graph->vertices; v++) {
        if (distance[v] < 0 && parent[v] != -1)
            return wrong("unreached-not-marked", "no path leads to vertex %zu, but it has the parent %d and not -1", v,
                         parent[v]);
        if (distance[v] >= 0 && parent[v] == -1 && (!missed++ || distance[v] < distance[nearest])) nearest = v;
        if (parent[v] != -1 && distance[v] > furthest_found) furthest_found = distance[v];
    }
    if (!missed) return 0;
    if (distance[nearest] > furthest_found)
        return wrong("stops-early", "every vertex up to distance %d has a parent, but none of the %zu beyond it",
                     furthest_found, missed);
    return wrong("vertices-missed", "vertex %zu is at distance %d from the source, but has no parent (%zu missed in all)",
                 nearest, distance[nearest], missed);
}

static int check_parents(const Inputs *graph, const int32_t *parent, const int32_t *distance) {
    for (size_t v = 0; v < graph->vertices; v++) {
        int32_t p = parent[v];
        if (distance[v] <= 0) continue;
        if (p < 0 || (size_t)p >= graph->vertices)
            return wrong("not-a-vertex", "vertex %zu has the parent %d, which is no vertex", v, p);
        if (!are_joined(graph, v, p))
            return wrong("not-an-edge", "vertex %zu has the parent %d, but no edge joins them", v, p);
        if (distance[p] != distance[v] - 1)
            return wrong("not-shortest", "vertex %zu is at distance %d from the source, but its parent %d is at %d, not %d",
                         v, distance[v], p, distance[p], distance[v] - 1);
    }
    return 0;
}

int check(const Inputs *input, const Outputs *got) {
    int32_t *distance = distances(input);
    int is_wrong = check_source(input, got->parent, distance);
    if (!is_wrong) is_wrong = check_reach(input, got->parent, distance);
    if (!is_wrong) is_wrong = check_parents(input, got->parent, distance);
    free(distance);
    return is_wrong;
}
