// The calls that are the driver's under another name: the same arguments, with structs that are
// laid out alike and enumerations that are numbered alike.
#include "cuda/runtime/context.h"

// cudaProfiler.h is not in every toolkit.
CUresult cuProfilerStart(void);
CUresult cuProfilerStop(void);

#define SAME_SIZE(ours, drivers) _Static_assert(sizeof(ours) == sizeof(drivers), #ours)
SAME_SIZE(cudaIpcEventHandle_t, CUipcEventHandle);
SAME_SIZE(cudaStreamAttrValue, CUstreamAttrValue);
SAME_SIZE(struct cudaMemPoolProps, CUmemPoolProps);
SAME_SIZE(struct cudaMemAccessDesc, CUmemAccessDesc);
SAME_SIZE(struct cudaMemPoolPtrExportData, CUmemPoolPtrExportData);
SAME_SIZE(struct cudaMemAllocNodeParams, CUDA_MEM_ALLOC_NODE_PARAMS);
SAME_SIZE(struct cudaMemsetParams, CUDA_MEMSET_NODE_PARAMS);
SAME_SIZE(struct cudaHostNodeParams, CUDA_HOST_NODE_PARAMS);
SAME_SIZE(cudaGraphInstantiateParams, CUDA_GRAPH_INSTANTIATE_PARAMS);
SAME_SIZE(cudaGraphExecUpdateResultInfo, CUgraphExecUpdateResultInfo);

#define FORWARD_AFTER(start, call, driver_call) \
    Result RUNTIME(call) PASTE(PARAMETERS_, call) { \
        TRY(start()); \
        return driver_call PASTE(DRIVER_ARGUMENTS_, call); \
    }
#define FORWARD(call, driver_call) FORWARD_AFTER(context_use, call, driver_call)
#define WITHOUT_CONTEXT(call, driver_call) FORWARD_AFTER(driver_start, call, driver_call)

// Devices
FORWARD(cudaDeviceSynchronize, cuCtxSynchronize)
FORWARD(cudaDeviceSetLimit, cuCtxSetLimit)
FORWARD(cudaDeviceGetLimit, cuCtxGetLimit)
FORWARD(cudaDeviceGetCacheConfig, cuCtxGetCacheConfig)
FORWARD(cudaDeviceSetCacheConfig, cuCtxSetCacheConfig)
FORWARD(cudaDeviceGetSharedMemConfig, cuCtxGetSharedMemConfig)
FORWARD(cudaDeviceSetSharedMemConfig, cuCtxSetSharedMemConfig)
FORWARD(cudaDeviceGetStreamPriorityRange, cuCtxGetStreamPriorityRange)
FORWARD(cudaDeviceFlushGPUDirectRDMAWrites, cuFlushGPUDirectRDMAWrites)
FORWARD(cudaCtxResetPersistingL2Cache, cuCtxResetPersistingL2Cache)
FORWARD(cudaThreadSynchronize, cuCtxSynchronize)
FORWARD(cudaThreadSetLimit, cuCtxSetLimit)
FORWARD(cudaThreadGetLimit, cuCtxGetLimit)
FORWARD(cudaThreadGetCacheConfig, cuCtxGetCacheConfig)
FORWARD(cudaThreadSetCacheConfig, cuCtxSetCacheConfig)
FORWARD(cudaProfilerStart, cuProfilerStart)
FORWARD(cudaProfilerStop, cuProfilerStop)
WITHOUT_CONTEXT(cudaDeviceGetAttribute, cuDeviceGetAttribute)
WITHOUT_CONTEXT(cudaDeviceGetByPCIBusId, cuDeviceGetByPCIBusId)
WITHOUT_CONTEXT(cudaDeviceGetPCIBusId, cuDeviceGetPCIBusId)
WITHOUT_CONTEXT(cudaDeviceGetP2PAttribute, cuDeviceGetP2PAttribute)
WITHOUT_CONTEXT(cudaDeviceCanAccessPeer, cuDeviceCanAccessPeer)
WITHOUT_CONTEXT(cudaGetExportTable, cuGetExportTable)

// Streams and events
FORWARD(cudaStreamCreateWithFlags, cuStreamCreate)
FORWARD(cudaStreamCreateWithPriority, cuStreamCreateWithPriority)
FORWARD(cudaStreamGetPriority, cuStreamGetPriority)
FORWARD(cudaStreamGetFlags, cuStreamGetFlags)
FORWARD(cudaStreamGetId, cuStreamGetId)
FORWARD(cudaStreamCopyAttributes, cuStreamCopyAttributes)
FORWARD(cudaStreamGetAttribute, cuStreamGetAttribute)
FORWARD(cudaStreamSetAttribute, cuStreamSetAttribute)
FORWARD(cudaStreamDestroy, cuStreamDestroy)
FORWARD(cudaStreamWaitEvent, cuStreamWaitEvent)
FORWARD(cudaStreamSynchronize, cuStreamSynchronize)
FORWARD(cudaStreamQuery, cuStreamQuery)
FORWARD(cudaLaunchHostFunc, cuLaunchHostFunc)
FORWARD(cudaEventCreateWithFlags, cuEventCreate)
FORWARD(cudaEventRecord, cuEventRecord)
FORWARD(cudaEventRecordWithFlags, cuEventRecordWithFlags)
FORWARD(cudaEventQuery, cuEventQuery)
FORWARD(cudaEventSynchronize, cuEventSynchronize)
FORWARD(cudaEventDestroy, cuEventDestroy)
#ifdef HAS_cudaStreamGetDevice
FORWARD(cudaStreamGetDevice, cuStreamGetDevice)
#endif

// Memory
FORWARD(cudaMemGetInfo, cuMemGetInfo)
FORWARD(cudaHostRegister, cuMemHostRegister)
FORWARD(cudaHostUnregister, cuMemHostUnregister)
FORWARD(cudaHostGetDevicePointer, cuMemHostGetDevicePointer)
FORWARD(cudaHostGetFlags, cuMemHostGetFlags)
FORWARD(cudaDeviceGetDefaultMemPool, cuDeviceGetDefaultMemPool)
FORWARD(cudaDeviceSetMemPool, cuDeviceSetMemPool)
FORWARD(cudaDeviceGetMemPool, cuDeviceGetMemPool)
FORWARD(cudaMallocFromPoolAsync, cuMemAllocFromPoolAsync)
FORWARD(cudaMemPoolCreate, cuMemPoolCreate)
FORWARD(cudaMemPoolDestroy, cuMemPoolDestroy)
FORWARD(cudaMemPoolTrimTo, cuMemPoolTrimTo)
FORWARD(cudaMemPoolSetAttribute, cuMemPoolSetAttribute)
FORWARD(cudaMemPoolGetAttribute, cuMemPoolGetAttribute)
FORWARD(cudaMemPoolSetAccess, cuMemPoolSetAccess)
FORWARD(cudaMemPoolGetAccess, cuMemPoolGetAccess)
FORWARD(cudaMemPoolExportToShareableHandle, cuMemPoolExportToShareableHandle)
FORWARD(cudaMemPoolImportFromShareableHandle, cuMemPoolImportFromShareableHandle)
FORWARD(cudaMemPoolImportPointer, cuMemPoolImportPointer)
FORWARD(cudaIpcGetEventHandle, cuIpcGetEventHandle)
#ifdef HAS_cudaMemGetMemPool
FORWARD(cudaMemGetMemPool, cuMemGetMemPool)
FORWARD(cudaMemSetMemPool, cuMemSetMemPool)
FORWARD(cudaMemGetDefaultMemPool, cuMemGetDefaultMemPool)
#endif

// Textures and surfaces
FORWARD(cudaDestroyTextureObject, cuTexObjectDestroy)
FORWARD(cudaDestroySurfaceObject, cuSurfObjectDestroy)

// Libraries
#ifdef HAS_cudaLibraryLoadData
FORWARD(cudaLibraryLoadData, cuLibraryLoadData)
FORWARD(cudaLibraryLoadFromFile, cuLibraryLoadFromFile)
FORWARD(cudaLibraryUnload, cuLibraryUnload)
FORWARD(cudaLibraryGetKernel, cuLibraryGetKernel)
FORWARD(cudaLibraryGetGlobal, cuLibraryGetGlobal)
FORWARD(cudaLibraryGetManaged, cuLibraryGetManaged)
FORWARD(cudaLibraryGetUnifiedFunction, cuLibraryGetUnifiedFunction)
FORWARD(cudaLibraryGetKernelCount, cuLibraryGetKernelCount)
FORWARD(cudaLibraryEnumerateKernels, cuLibraryEnumerateKernels)
#endif

// Capturing a stream
FORWARD(cudaStreamBeginCapture, cuStreamBeginCapture)
FORWARD(cudaStreamEndCapture, cuStreamEndCapture)
FORWARD(cudaStreamIsCapturing, cuStreamIsCapturing)
WITHOUT_CONTEXT(cudaThreadExchangeStreamCaptureMode, cuThreadExchangeStreamCaptureMode)
#ifdef HAS_cudaStreamBeginCaptureToGraph
FORWARD(cudaStreamBeginCaptureToGraph, cuStreamBeginCaptureToGraph)
#endif

// Graphs
FORWARD(cudaGraphCreate, cuGraphCreate)
FORWARD(cudaGraphDestroy, cuGraphDestroy)
FORWARD(cudaGraphClone, cuGraphClone)
FORWARD(cudaGraphAddEmptyNode, cuGraphAddEmptyNode)
FORWARD(cudaGraphAddHostNode, cuGraphAddHostNode)
FORWARD(cudaGraphAddChildGraphNode, cuGraphAddChildGraphNode)
FORWARD(cudaGraphAddEventRecordNode, cuGraphAddEventRecordNode)
FORWARD(cudaGraphAddEventWaitNode, cuGraphAddEventWaitNode)
FORWARD(cudaGraphAddMemAllocNode, cuGraphAddMemAllocNode)
FORWARD(cudaGraphDestroyNode, cuGraphDestroyNode)
FORWARD(cudaGraphGetNodes, cuGraphGetNodes)
FORWARD(cudaGraphGetRootNodes, cuGraphGetRootNodes)
FORWARD(cudaGraphNodeGetType, cuGraphNodeGetType)
FORWARD(cudaGraphNodeFindInClone, cuGraphNodeFindInClone)
FORWARD(cudaGraphNodeSetEnabled, cuGraphNodeSetEnabled)
FORWARD(cudaGraphNodeGetEnabled, cuGraphNodeGetEnabled)
FORWARD(cudaGraphKernelNodeCopyAttributes, cuGraphKernelNodeCopyAttributes)
FORWARD(cudaGraphKernelNodeGetAttribute, cuGraphKernelNodeGetAttribute)
FORWARD(cudaGraphKernelNodeSetAttribute, cuGraphKernelNodeSetAttribute)
FORWARD(cudaGraphMemsetNodeGetParams, cuGraphMemsetNodeGetParams)
FORWARD(cudaGraphMemsetNodeSetParams, cuGraphMemsetNodeSetParams)
FORWARD(cudaGraphHostNodeGetParams, cuGraphHostNodeGetParams)
FORWARD(cudaGraphHostNodeSetParams, cuGraphHostNodeSetParams)
FORWARD(cudaGraphChildGraphNodeGetGraph, cuGraphChildGraphNodeGetGraph)
FORWARD(cudaGraphEventRecordNodeGetEvent, cuGraphEventRecordNodeGetEvent)
FORWARD(cudaGraphEventRecordNodeSetEvent, cuGraphEventRecordNodeSetEvent)
FORWARD(cudaGraphEventWaitNodeGetEvent, cuGraphEventWaitNodeGetEvent)
FORWARD(cudaGraphEventWaitNodeSetEvent, cuGraphEventWaitNodeSetEvent)
FORWARD(cudaGraphMemAllocNodeGetParams, cuGraphMemAllocNodeGetParams)
FORWARD(cudaGraphMemFreeNodeGetParams, cuGraphMemFreeNodeGetParams)
FORWARD(cudaGraphInstantiate, cuGraphInstantiate)
FORWARD(cudaGraphInstantiateWithFlags, cuGraphInstantiateWithFlags)
FORWARD(cudaGraphInstantiateWithParams, cuGraphInstantiateWithParams)
FORWARD(cudaGraphExecGetFlags, cuGraphExecGetFlags)
FORWARD(cudaGraphExecUpdate, cuGraphExecUpdate)
FORWARD(cudaGraphExecHostNodeSetParams, cuGraphExecHostNodeSetParams)
FORWARD(cudaGraphExecChildGraphNodeSetParams, cuGraphExecChildGraphNodeSetParams)
FORWARD(cudaGraphExecEventRecordNodeSetEvent, cuGraphExecEventRecordNodeSetEvent)
FORWARD(cudaGraphExecEventWaitNodeSetEvent, cuGraphExecEventWaitNodeSetEvent)
FORWARD(cudaGraphExecDestroy, cuGraphExecDestroy)
FORWARD(cudaGraphUpload, cuGraphUpload)
FORWARD(cudaGraphLaunch, cuGraphLaunch)
FORWARD(cudaGraphDebugDotPrint, cuGraphDebugDotPrint)
FORWARD(cudaGraphRetainUserObject, cuGraphRetainUserObject)
FORWARD(cudaGraphReleaseUserObject, cuGraphReleaseUserObject)
FORWARD(cudaUserObjectCreate, cuUserObjectCreate)
FORWARD(cudaUserObjectRetain, cuUserObjectRetain)
FORWARD(cudaUserObjectRelease, cuUserObjectRelease)
FORWARD(cudaDeviceGraphMemTrim, cuDeviceGraphMemTrim)
FORWARD(cudaDeviceGetGraphMemAttribute, cuDeviceGetGraphMemAttribute)
FORWARD(cudaDeviceSetGraphMemAttribute, cuDeviceSetGraphMemAttribute)
