"""Trains a small network, with cuDNN, cuBLAS, streams and a graph, and prints how it went."""

import torch

torch.manual_seed(1)
torch.backends.cudnn.deterministic = True
layers = torch.nn.Conv2d(3, 8, 3), torch.nn.ReLU(), torch.nn.Flatten(), torch.nn.Linear(1568, 4)
model = torch.nn.Sequential(*layers).cuda()
optimiser = torch.optim.Adam(model.parameters())
pictures, labels = torch.rand(16, 3, 16, 16).pin_memory(), torch.arange(16).cuda() % 4
for _ in range(5):
    optimiser.zero_grad()
    loss = torch.nn.functional.cross_entropy(model(pictures.cuda(non_blocking=True)), labels)
    loss.backward()
    optimiser.step()
    print(f"{loss.item():.4f}")

numbers, graph = torch.ones(100, device="cuda"), torch.cuda.CUDAGraph()
with torch.cuda.graph(graph):
    numbers *= 2
for _ in range(3):
    graph.replay()
print(numbers.sort().values.sum().item())
