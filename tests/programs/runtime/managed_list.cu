#include "../show.h"

struct Managed {
  void* operator new(size_t bytes) {
    void* memory;
    CHECK(cudaMallocManaged(&memory, bytes));
    return memory;
  }
  void operator delete(void* memory) { CHECK(cudaFree(memory)); }
};

struct Node : Managed {
  int key;
  Node* next;
};

__global__ void reverse(Node* head, Node** result) {
  Node* done = nullptr;
  while (head) {
    Node* next = head->next;
    head->next = done, done = head, head = next;
  }
  *result = done;
}

int main() {
  Node *head = nullptr, **result;
  for (int key = 0; key < 200; key++) {
    Node* node = new Node;
    node->key = key, node->next = head, head = node;
  }
  CHECK(cudaMallocManaged(&result, sizeof *result));
  reverse<<<1, 1>>>(head, result);
  CHECK(cudaDeviceSynchronize());
  for (Node *node = *result, *next; node; node = next) {
    if (node->key % 50 == 0) printf("%d\n", node->key);
    next = node->next;
    delete node;
  }
  CHECK(cudaFree(result));
  return 0;
}
