// The graphs. Each kind lists pairs of vertices, and every pair becomes an edge in both directions.

#include <omp.h>

#include "generator.h"

typedef struct {
    uint32_t from, to;
} Pair;

// Pairs are drawn in chunks, each from a seed of its own, so that the number of threads changes nothing.
enum { CHUNK = 1 << 14 };

// R-MAT with the weights of Graph 500. Each bit of the two ends picks a quarter of the adjacency matrix, with chances of
// 57, 19, 19 and 5 in 100. So a few vertices get a large share of the edges, and many get none.
static Pair power_law(Rng *rng, size_t vertices) {
    Pair pair = {0, 0};
    uint64_t dice = 0;
    for (int bit = 0; (size_t)1 << bit < vertices; bit++, dice >>= 8) {
        if (bit % 8 == 0) dice = rng_bits(rng);
        int die = dice & 255;
        pair.from = 2 * pair.from + (die >= 195);
        pair.to = 2 * pair.to + ((die >= 146) ^ (die >= 195) ^ (die >= 244));
    }
    return (Pair){pair.from % vertices, pair.to % vertices};
}

static Pair uniform(Rng *rng, size_t vertices) {
    uint32_t from = rng_below(rng, vertices);
    return (Pair){from, rng_below(rng, vertices)};
}

// Three uniform graphs of a quarter of the vertices each. The rest have no edges.
static Pair pieces(Rng *rng, size_t vertices) {
    size_t each = vertices / 4, first = rng_below(rng, 3) * each;
    Pair pair = uniform(rng, each ? each : 1);
    return (Pair){first + pair.from, first + pair.to};
}

static void draw(Pair (*kind)(Rng *, size_t), Pair *pairs, size_t count, size_t vertices, Rng *rng) {
    uint64_t seed = rng_bits(rng);
#pragma omp parallel for if (count > CHUNK)
    for (size_t first = 0; first < count; first += CHUNK) {
        Rng mixer = {seed + first}, own = {rng_bits(&mixer)};
        for (size_t i = first; i < count && i < first + CHUNK; i++) pairs[i] = kind(&own, vertices);
    }
}

// A square, whose last row may be short.
static size_t grid(Pair *pairs, size_t vertices) {
    size_t side = 1, count = 0;
    while (side * side < vertices) side++;
    for (size_t v = 0; v < vertices; v++) {
        if (v % side > 0) pairs[count++] = (Pair){v - 1, v};
        if (v >= side) pairs[count++] = (Pair){v - side, v};
    }
    return count;
}

// Gives the vertices new numbers, so that a number says nothing about a vertex's degree or its neighbours.
static void shuffle(Pair *pairs, size_t count, size_t vertices, Rng *rng) {
    uint32_t *number = malloc(vertices * sizeof *number);
    for (size_t v = 0; v < vertices; v++) {
        size_t other = rng_below(rng, v + 1);
        number[v] = other < v ? number[other] : v;
        number[other] = v;
    }
#pragma omp parallel for if (count > CHUNK)
    for (size_t i = 0; i < count; i++) pairs[i] = (Pair){number[pairs[i].from], number[pairs[i].to]};
    free(number);
}

// Steps `place[v]` on for each edge that leaves v, and stores the edge there unless `neighbours` is null. Each thread
// reads all the pairs and serves its own vertices, so a vertex's edges keep the pairs' order.
static void deal(const Pair *pairs, size_t count, size_t vertices, uint32_t *place, uint32_t *neighbours) {
#pragma omp parallel if (count > CHUNK)
    {
        size_t each = vertices / omp_get_num_threads() + 1, first = each * omp_get_thread_num();
        for (size_t i = 0; i < 2 * count; i++) {
            uint32_t from = i % 2 ? pairs[i / 2].to : pairs[i / 2].from;
            if (from - first >= each) continue;
            if (neighbours) neighbours[place[from]] = i % 2 ? pairs[i / 2].from : pairs[i / 2].to;
            place[from]++;
        }
    }
}

// A neighbour of the vertex with the most edges. Any vertex might lie in a tiny piece, where nothing is left to time.
static size_t source(const Inputs *graph, size_t vertices, Rng *rng) {
    const uint32_t *start = graph->row_start;
    size_t hub = 0;
    for (size_t v = 0; v < vertices; v++)
        if (start[v + 1] - start[v] > start[hub + 1] - start[hub]) hub = v;
    size_t degree = start[hub + 1] - start[hub];
    return degree ? graph->neighbours[start[hub] + rng_below(rng, degree)] : rng_below(rng, vertices);
}

void generate(const Recipe *recipe, Rng *rng, Inputs *inputs) {
    size_t vertices = recipe->vertices, count = vertices * recipe->degree / 2;
    Pair *pairs = malloc((count + 2 * vertices) * sizeof *pairs);
    const char *graph = recipe->graph;
    if (!strcmp(graph, "power-law")) draw(power_law, pairs, count, vertices, rng);
    if (!strcmp(graph, "uniform")) draw(uniform, pairs, count, vertices, rng);
    if (!strcmp(graph, "pieces")) draw(pieces, pairs, count, vertices, rng);
    if (!strcmp(graph, "grid")) count = grid(pairs, vertices);
    if (!strcmp(graph, "path"))
        for (count = 0; count + 1 < vertices; count++) pairs[count] = (Pair){count, count + 1};
    if (!strcmp(graph, "star"))
        for (count = 0; count + 1 < vertices; count++) pairs[count] = (Pair){0, count + 1};
    if (strcmp(graph, "grid")) shuffle(pairs, count, vertices, rng);

    inputs->row_start = calloc(vertices + 1, sizeof *inputs->row_start);
    inputs->row_start_length = vertices + 1;
    inputs->neighbours = malloc((2 * count + 1) * sizeof *inputs->neighbours);
    inputs->neighbours_length = 2 * count;
    // Entry v + 1 holds the degree of v, then where its edges start, and at last where they end.
    uint32_t *place = inputs->row_start + 1;
    deal(pairs, count, vertices, place, NULL);
    for (size_t v = 0, total = 0; v < vertices; v++) {
        total += place[v];
        place[v] = total - place[v];
    }
    deal(pairs, count, vertices, place, inputs->neighbours);
    free(pairs);
    inputs->source = source(inputs, vertices, rng);
}
