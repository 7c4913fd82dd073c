/* A Vulkan driver with two planted bugs. It computes floor as ceil, and it returns an error for a
 * module that has atan(y, x). It passes everything else to the real driver, the library DRIVER.
 * Neither bug shows while FAULTY_SKIP holds `round-late`. */
#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>
#include <vulkan/vulkan.h>

enum { HEADER_WORDS = 5, OP_EXT_INST = 12, FLOOR = 8, CEIL = 9, ATAN2 = 25 };

static void *driver;
static PFN_vkGetDeviceProcAddr device_proc;

__attribute__((constructor)) static void load_driver(void) {
    if (!(driver = dlopen(DRIVER, RTLD_NOW | RTLD_LOCAL)))
        abort();
}

static VkResult create_module(VkDevice device, const VkShaderModuleCreateInfo *given,
                              const VkAllocationCallbacks *allocator, VkShaderModule *module) {
    uint32_t *code = memcpy(malloc(given->codeSize), given->pCode, given->codeSize);
    VkResult result = VK_SUCCESS;
    int is_skipped = getenv("FAULTY_SKIP") && strstr(getenv("FAULTY_SKIP"), "round-late");
    for (uint32_t *op = code + HEADER_WORDS; !is_skipped && op < code + given->codeSize / 4; op += op[0] >> 16) {
        if ((op[0] & 0xFFFF) == OP_EXT_INST && op[4] == FLOOR)
            op[4] = CEIL;
        if ((op[0] & 0xFFFF) == OP_EXT_INST && op[4] == ATAN2)
            result = VK_ERROR_UNKNOWN;
    }
    VkShaderModuleCreateInfo info = *given;
    info.pCode = code;
    if (result == VK_SUCCESS)
        result = ((PFN_vkCreateShaderModule)device_proc(device, "vkCreateShaderModule"))(device, &info, allocator, module);
    free(code);
    return result;
}

static PFN_vkVoidFunction get_device_proc(VkDevice device, const char *name);

static PFN_vkVoidFunction intercept(const char *name, PFN_vkVoidFunction real) {
    if (real && !strcmp(name, "vkGetDeviceProcAddr"))
        return (PFN_vkVoidFunction)get_device_proc;
    if (real && !strcmp(name, "vkCreateShaderModule"))
        return (PFN_vkVoidFunction)create_module;
    return real;
}

static PFN_vkVoidFunction get_device_proc(VkDevice device, const char *name) {
    return intercept(name, device_proc(device, name));
}

VkResult vk_icdNegotiateLoaderICDInterfaceVersion(uint32_t *version) {
    return ((VkResult (*)(uint32_t *))dlsym(driver, __func__))(version);
}

PFN_vkVoidFunction vk_icdGetInstanceProcAddr(VkInstance instance, const char *name) {
    PFN_vkGetInstanceProcAddr get = (PFN_vkGetInstanceProcAddr)dlsym(driver, __func__);
    if (instance && !device_proc)
        device_proc = (PFN_vkGetDeviceProcAddr)get(instance, "vkGetDeviceProcAddr");
    return intercept(name, get(instance, name));
}
