// A Vulkan application for the layer's tests: vkapp ROUTE SHADER.spv...
//
// Compute routes dispatch each shader in turn, and print the buffer. A shader whose name starts
// with - is created and never used.
//   module      vkCreateShaderModule, with a pipeline cache and a descriptor set
//   chained     the code in the stage's chain, with push descriptors through a template
//   identifier  a module identifier first, as from an earlier run; then the code
//   object      a shader object, from a binary first; then from the code
//   forever     as module, without end
// Graphics routes take a vertex and a fragment shader, and print the pixels.
//   draw        one pipeline
//   library     four pipeline libraries, with chained code
//   present     draws to a headless swapchain, without end
// Variations follow a route, as in draw+pass+depth.
//   binary      of object: from the driver's own binary, and prints the status
//   address     the uniforms' second 8 bytes lead to 5000; other addressed buffers die early
//   big         with address, that buffer has 129 MiB
//   rebound     binding 1 is rewritten after recording, to the uniforms
//   partial     the texture is partially bound, and not in its descriptor's layout
//   swizzle     the texture is 100001.5 in R32_SFLOAT, shown in green
//   depth       the texture is a depth of 0.9998
//   stencil     the texture is a stencil of 7
//   apart       with either, the other aspect is in another layout
//   base        vkCmdDispatchBase; with shifted, from the second workgroup
//   stride      the vertex stride is dynamic, and the buffer is bound again without it
//   restated    a wrong stride is set before the pipeline states its own
//   divisor     instances 1 to 4 are drawn, and each pair has a colour
//   counted     vkCmdDrawIndirectCount
//   pass        a render pass object, which may be imageless, and has a depth texture attached
//
// Bindings 0 and 1 are one storage buffer of 64 words, with word[i] = i. Binding 2 is a uniform
// buffer that holds 1000, and 3 a texture of two levels, clamped and unfiltered. The push constant
// is 100, and specialisation constant 0 is 7.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <vulkan/vulkan.h>

#define INFO(Type, TYPE, ...) (&(Vk##Type){.sType = VK_STRUCTURE_TYPE_##TYPE, __VA_ARGS__})
#define CHECK(call) \
  do { \
    VkResult result = call; \
    if (result) fprintf(stderr, "line %d: VkResult %d\n", __LINE__, result), exit(2); \
  } while (0)
#define LOAD(name) ((PFN_##name)vkGetDeviceProcAddr(device, #name))
#define IS(name) (strstr(route, name) != NULL)

// VK_EXT_shader_object is newer than some of the headers that this is built with.
typedef struct {
  uint32_t sType;
  const void *pNext;
  uint32_t flags, stage, nextStage, codeType;
  size_t codeSize;
  const void *pCode;
  const char *pName;
  uint32_t setLayoutCount;
  const VkDescriptorSetLayout *pSetLayouts;
  uint32_t pushConstantRangeCount;
  const VkPushConstantRange *pPushConstantRanges;
  const VkSpecializationInfo *pSpecializationInfo;
} ShaderInfo;
typedef VkResult (*PFN_vkCreateShaders)(VkDevice, uint32_t, ShaderInfo *, void *, uint64_t *);
typedef VkResult (*PFN_vkGetShaderBinary)(VkDevice, uint64_t, size_t *, const void *);
typedef void (*PFN_vkCmdBindShaders)(VkCommandBuffer, uint32_t, uint32_t *, uint64_t *);
enum { OBJECT_FEATURES = 1000482000, OBJECT_INFO = 1000482002, INCOMPATIBLE_BINARY = 1000482000 };

enum { SIDE = 8, WORDS = 64, UNIFORMS = 256, VERTICES = 1024, TEXELS = 2048, PIXELS = 3072 };
static const VkFormat FORMAT = VK_FORMAT_B8G8R8A8_UNORM;
static const VkFormat DEPTH_FORMAT = VK_FORMAT_D24_UNORM_S8_UINT;
static const VkImageAspectFlags COLOUR = VK_IMAGE_ASPECT_COLOR_BIT;
static const uint32_t SEVEN = 7, HUNDRED = 100;
static const VkSpecializationInfo CONSTANTS = {1, &(VkSpecializationMapEntry){0, 0, 4}, 4, &SEVEN};
static const VkPushConstantRange RANGE = {VK_SHADER_STAGE_ALL, 0, 4};

static const char *route;
static VkInstance instance;
static VkPhysicalDevice physical;
static VkDevice device;
static VkQueue queue;
static VkCommandBuffer commands;
static VkBuffer buffer;
static char *mapped;
static VkDescriptorSetLayout set_layout;
static VkPipelineLayout layout;
static VkDescriptorSet set;
static VkDescriptorUpdateTemplate template;
static VkRenderPass pass;
static VkImageUsageFlags target_usage = VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT;
static struct {
  VkDescriptorBufferInfo buffers[3];
  VkDescriptorImageInfo image;
} descriptors;

static void open_device(void) {
  const char *surfaces[] = {"VK_KHR_surface", "VK_EXT_headless_surface"};
  CHECK(vkCreateInstance(
      INFO(InstanceCreateInfo, INSTANCE_CREATE_INFO, .ppEnabledExtensionNames = surfaces,
           .enabledExtensionCount = IS("present") ? 2 : 0,
           .pApplicationInfo =
               INFO(ApplicationInfo, APPLICATION_INFO, .apiVersion = VK_API_VERSION_1_3)),
      NULL, &instance));
  vkEnumeratePhysicalDevices(instance, &(uint32_t){1}, &physical);
  const char *extensions[] = {"VK_KHR_push_descriptor", "VK_KHR_pipeline_library",
                              "VK_EXT_graphics_pipeline_library",
                              IS("object")    ? "VK_EXT_shader_object"
                              : IS("divisor") ? "VK_EXT_vertex_attribute_divisor"
                                              : "VK_KHR_swapchain"};
  VkPhysicalDeviceGraphicsPipelineLibraryFeaturesEXT objects = {OBJECT_FEATURES, NULL, VK_TRUE};
  VkPhysicalDeviceVertexAttributeDivisorFeaturesEXT divisors = {
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VERTEX_ATTRIBUTE_DIVISOR_FEATURES_EXT, NULL, VK_TRUE};
  VkPhysicalDeviceGraphicsPipelineLibraryFeaturesEXT libraries = {
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_GRAPHICS_PIPELINE_LIBRARY_FEATURES_EXT,
      IS("object") ? &objects : NULL, VK_TRUE};
  if (IS("divisor")) libraries.pNext = &divisors;
  VkPhysicalDeviceVulkan12Features varied = *INFO(
      PhysicalDeviceVulkan12Features, PHYSICAL_DEVICE_VULKAN_1_2_FEATURES, .pNext = &libraries,
      .bufferDeviceAddress = IS("address"), .descriptorBindingPartiallyBound = IS("partial"),
      .descriptorBindingStorageBufferUpdateAfterBind = IS("rebound"),
      .separateDepthStencilLayouts = IS("apart"), .drawIndirectCount = IS("counted"),
      .imagelessFramebuffer = IS("imageless"));
  CHECK(vkCreateDevice(
      physical,
      INFO(DeviceCreateInfo, DEVICE_CREATE_INFO, .queueCreateInfoCount = 1,
           .pNext = INFO(PhysicalDeviceVulkan13Features, PHYSICAL_DEVICE_VULKAN_1_3_FEATURES,
                         .pNext = &varied, .dynamicRendering = VK_TRUE),
           .pQueueCreateInfos = INFO(DeviceQueueCreateInfo, DEVICE_QUEUE_CREATE_INFO,
                                     .queueCount = 1, .pQueuePriorities = &(float){1}),
           .enabledExtensionCount = IS("object") || IS("present") || IS("divisor") ? 4 : 3,
           .ppEnabledExtensionNames = extensions),
      NULL, &device));
  vkGetDeviceQueue(device, 0, 0, &queue);
  VkCommandPool pool;
  CHECK(vkCreateCommandPool(device,
                            INFO(CommandPoolCreateInfo, COMMAND_POOL_CREATE_INFO,
                                 .flags = VK_COMMAND_POOL_CREATE_RESET_COMMAND_BUFFER_BIT),
                            NULL, &pool));
  CHECK(vkAllocateCommandBuffers(device,
                                 INFO(CommandBufferAllocateInfo, COMMAND_BUFFER_ALLOCATE_INFO,
                                      .commandPool = pool, .commandBufferCount = 1),
                                 &commands));
}

static void begin(void) {
  CHECK(vkBeginCommandBuffer(commands, INFO(CommandBufferBeginInfo, COMMAND_BUFFER_BEGIN_INFO)));
}

static void move(VkImage image, VkImageAspectFlags aspects, VkImageLayout from, VkImageLayout to) {
  VkAccessFlags write = VK_ACCESS_MEMORY_WRITE_BIT, all = write | VK_ACCESS_MEMORY_READ_BIT;
  vkCmdPipelineBarrier(
      commands, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, 0, 1,
      INFO(MemoryBarrier, MEMORY_BARRIER, .srcAccessMask = write, .dstAccessMask = all), 0, NULL,
      image != VK_NULL_HANDLE,
      INFO(ImageMemoryBarrier, IMAGE_MEMORY_BARRIER, .srcAccessMask = write, .dstAccessMask = all,
           .oldLayout = from, .newLayout = to, .image = image,
           .subresourceRange = {aspects, 0, VK_REMAINING_MIP_LEVELS, 0, 1}));
}

static void barrier(VkImage image, VkImageLayout from, VkImageLayout to) {
  move(image, COLOUR, from, to);
}

static void submit(void) {
  CHECK(vkEndCommandBuffer(commands));
  CHECK(vkQueueSubmit(
      queue, 1, INFO(SubmitInfo, SUBMIT_INFO, .commandBufferCount = 1, .pCommandBuffers = &commands),
      VK_NULL_HANDLE));
  CHECK(vkQueueWaitIdle(queue));
}

// lavapipe has one type of memory.
static VkDeviceMemory allocate(VkDeviceSize size) {
  VkDeviceMemory memory;
  VkMemoryAllocateFlags flags = IS("address") ? VK_MEMORY_ALLOCATE_DEVICE_ADDRESS_BIT : 0;
  CHECK(vkAllocateMemory(
      device,
      INFO(MemoryAllocateInfo, MEMORY_ALLOCATE_INFO, .allocationSize = size,
           .pNext = INFO(MemoryAllocateFlagsInfo, MEMORY_ALLOCATE_FLAGS_INFO, .flags = flags)),
      NULL, &memory));
  return memory;
}

typedef struct {
  VkBuffer buffer;
  VkDeviceMemory memory;
  VkDeviceAddress address;
} Storage;

// Its first word is 5000.
static Storage new_storage(VkDeviceSize size) {
  Storage it = {.memory = allocate(size)};
  VkBufferUsageFlags usage = VK_BUFFER_USAGE_STORAGE_BUFFER_BIT;
  if (IS("address")) usage |= VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT;
  CHECK(vkCreateBuffer(device, INFO(BufferCreateInfo, BUFFER_CREATE_INFO, .size = size, .usage = usage),
                       NULL, &it.buffer));
  CHECK(vkBindBufferMemory(device, it.buffer, it.memory, 0));
  uint32_t *words;
  CHECK(vkMapMemory(device, it.memory, 0, VK_WHOLE_SIZE, 0, (void **)&words));
  *words = 5000;
  if (IS("address")) {
    it.address = vkGetBufferDeviceAddress(
        device, INFO(BufferDeviceAddressInfo, BUFFER_DEVICE_ADDRESS_INFO, .buffer = it.buffer));
  }
  return it;
}

static VkImage new_image(VkFormat format, uint32_t side, uint32_t levels, VkImageUsageFlags usage) {
  VkImage image;
  CHECK(vkCreateImage(device,
                      INFO(ImageCreateInfo, IMAGE_CREATE_INFO, .imageType = VK_IMAGE_TYPE_2D,
                           .format = format, .extent = {side, side, 1}, .mipLevels = levels,
                           .arrayLayers = 1, .samples = 1, .usage = usage),
                      NULL, &image));
  CHECK(vkBindImageMemory(device, image, allocate(1 << 16), 0));
  return image;
}

static VkImageView view_of(VkImage image, VkFormat format, VkImageAspectFlags aspects) {
  VkImageView view;
  CHECK(vkCreateImageView(
      device,
      INFO(ImageViewCreateInfo, IMAGE_VIEW_CREATE_INFO, .image = image, .format = format,
           .viewType = VK_IMAGE_VIEW_TYPE_2D,
           .components.g = IS("swizzle") ? VK_COMPONENT_SWIZZLE_R : 0,
           .subresourceRange = {aspects, 0, VK_REMAINING_MIP_LEVELS, 0, 1}),
      NULL, &view));
  return view;
}

// Takes the place of the usual one.
static void make_flat_texture(void) {
  int is_colour = IS("swizzle");
  VkFormat format = is_colour ? VK_FORMAT_R32_SFLOAT : DEPTH_FORMAT;
  VkImageAspectFlags depth = VK_IMAGE_ASPECT_DEPTH_BIT, stencil = VK_IMAGE_ASPECT_STENCIL_BIT;
  VkImageAspectFlags seen = is_colour ? COLOUR : IS("stencil") ? stencil : depth;
  VkImageSubresourceRange all = {is_colour ? COLOUR : depth | stencil, 0, 1, 0, 1};
  VkImageUsageFlags usage = VK_IMAGE_USAGE_SAMPLED_BIT | VK_IMAGE_USAGE_TRANSFER_DST_BIT;
  if (!is_colour) usage |= VK_IMAGE_USAGE_DEPTH_STENCIL_ATTACHMENT_BIT;
  VkImage image = new_image(format, SIDE, 1, usage);
  VkImageLayout first = VK_IMAGE_LAYOUT_GENERAL, *last = &descriptors.image.imageLayout;
  if (!is_colour) *last = VK_IMAGE_LAYOUT_DEPTH_STENCIL_READ_ONLY_OPTIMAL;
  if (IS("apart") && IS("depth")) *last = VK_IMAGE_LAYOUT_DEPTH_READ_ONLY_OPTIMAL;
  begin();
  move(image, all.aspectMask, VK_IMAGE_LAYOUT_UNDEFINED, first);
  if (is_colour) {
    vkCmdClearColorImage(commands, image, first, &(VkClearColorValue){{100001.5f}}, 1, &all);
  } else {
    vkCmdClearDepthStencilImage(commands, image, first, &(VkClearDepthStencilValue){0.9998f, 7}, 1, &all);
  }
  move(image, IS("apart") ? seen : all.aspectMask, first, *last);
  submit();
  descriptors.image.imageView = view_of(image, format, seen);
}

static VkBufferImageCopy region(VkDeviceSize offset, uint32_t level, uint32_t side) {
  return (VkBufferImageCopy){offset, 0, 0, {VK_IMAGE_ASPECT_COLOR_BIT, level, 0, 1}, {0}, {side, side, 1}};
}

static int is_offset_dynamic(void) { return !IS("chained") && !IS("rebound"); }

static void make_resources(void) {
  VkDeviceMemory memory = allocate(1 << 16);
  VkBuffer upload;
  VkBufferCreateInfo info = *INFO(BufferCreateInfo, BUFFER_CREATE_INFO, .size = 4096,
                                  .usage = VK_BUFFER_USAGE_TRANSFER_SRC_BIT);
  CHECK(vkCreateBuffer(device, &info, NULL, &upload));
  info.usage = VK_BUFFER_USAGE_STORAGE_BUFFER_BIT | VK_BUFFER_USAGE_UNIFORM_BUFFER_BIT |
               VK_BUFFER_USAGE_VERTEX_BUFFER_BIT | VK_BUFFER_USAGE_INDEX_BUFFER_BIT |
               VK_BUFFER_USAGE_INDIRECT_BUFFER_BIT | VK_BUFFER_USAGE_TRANSFER_DST_BIT;
  CHECK(vkCreateBuffer(device, &info, NULL, &buffer));
  CHECK(vkBindBufferMemory(device, upload, memory, 0));
  CHECK(vkBindBufferMemory(device, buffer, memory, 0));
  CHECK(vkMapMemory(device, memory, 0, VK_WHOLE_SIZE, 0, (void **)&mapped));
  for (uint32_t at = 0; at < WORDS; at++) ((uint32_t *)mapped)[at] = at;
  *(uint32_t *)(mapped + UNIFORMS + 256) = 1000;
  struct {
    struct { float x, y; uint8_t colour[4]; } corners[3];
    uint16_t indices[3];
  } mesh = {{{-1, -1, {255, 0, 0, 255}}, {3, -1, {0, 255, 0, 255}}, {-1, 3, {0, 0, 51, 255}}}, {2, 0, 1}};
  memcpy(mapped + VERTICES, &mesh, sizeof mesh);
  for (int at = 0; at < 20; at++) mapped[TEXELS + at] = (char)(at * 12);

  VkImage texture = new_image(FORMAT, 2, 2, VK_IMAGE_USAGE_SAMPLED_BIT | VK_IMAGE_USAGE_TRANSFER_DST_BIT);
  VkBufferImageCopy levels[] = {region(TEXELS, 0, 2), region(TEXELS + 16, 1, 1)};
  begin();
  barrier(texture, VK_IMAGE_LAYOUT_UNDEFINED, VK_IMAGE_LAYOUT_GENERAL);
  vkCmdCopyBufferToImage(commands, upload, texture, VK_IMAGE_LAYOUT_GENERAL, 2, levels);
  if (!IS("partial")) barrier(texture, VK_IMAGE_LAYOUT_GENERAL, VK_IMAGE_LAYOUT_SHADER_READ_ONLY_OPTIMAL);
  submit();
  VkSamplerAddressMode clamp = VK_SAMPLER_ADDRESS_MODE_CLAMP_TO_EDGE;
  CHECK(vkCreateSampler(device,
                        INFO(SamplerCreateInfo, SAMPLER_CREATE_INFO, .addressModeU = clamp,
                             .addressModeV = clamp, .maxLod = VK_LOD_CLAMP_NONE),
                        NULL, &descriptors.image.sampler));
  descriptors.image.imageView = view_of(texture, FORMAT, COLOUR);
  descriptors.image.imageLayout = VK_IMAGE_LAYOUT_SHADER_READ_ONLY_OPTIMAL;
  descriptors.buffers[0] = descriptors.buffers[1] = (VkDescriptorBufferInfo){buffer, 0, WORDS * 4};
  descriptors.buffers[2] = (VkDescriptorBufferInfo){buffer, UNIFORMS + (is_offset_dynamic() ? 0 : 256), 16};
  if (IS("address")) {
    *(VkDeviceAddress *)(mapped + UNIFORMS + 256 + 8) = new_storage(IS("big") ? 129 << 20 : 64).address;
  }
  if (IS("swizzle") || IS("depth") || IS("stencil")) make_flat_texture();
}

static void make_descriptors(void) {
  int pushes = IS("chained");
  VkDescriptorType types[] = {
      VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER,
      is_offset_dynamic() ? VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER_DYNAMIC : VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER,
      VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER};
  VkDescriptorSetLayoutBinding bindings[4];
  VkDescriptorUpdateTemplateEntry entries[4];
  VkDescriptorPoolSize sizes[4];
  for (uint32_t at = 0; at < 4; at++) {
    bindings[at] = (VkDescriptorSetLayoutBinding){at, types[at], 1, VK_SHADER_STAGE_ALL, NULL};
    entries[at] = (VkDescriptorUpdateTemplateEntry){at, 0, 1, types[at], at * sizeof(VkDescriptorBufferInfo), 0};
    sizes[at] = (VkDescriptorPoolSize){types[at], 1};
  }
  VkDescriptorBindingFlags flags[] = {0, IS("rebound") ? VK_DESCRIPTOR_BINDING_UPDATE_AFTER_BIND_BIT : 0,
                                      0, IS("partial") ? VK_DESCRIPTOR_BINDING_PARTIALLY_BOUND_BIT : 0};
  CHECK(vkCreateDescriptorSetLayout(
      device,
      INFO(DescriptorSetLayoutCreateInfo, DESCRIPTOR_SET_LAYOUT_CREATE_INFO, .bindingCount = 4,
           .pNext = INFO(DescriptorSetLayoutBindingFlagsCreateInfo,
                         DESCRIPTOR_SET_LAYOUT_BINDING_FLAGS_CREATE_INFO, .bindingCount = 4,
                         .pBindingFlags = flags),
           .flags = pushes          ? VK_DESCRIPTOR_SET_LAYOUT_CREATE_PUSH_DESCRIPTOR_BIT_KHR
                    : IS("rebound") ? VK_DESCRIPTOR_SET_LAYOUT_CREATE_UPDATE_AFTER_BIND_POOL_BIT
                                    : 0,
           .pBindings = bindings),
      NULL, &set_layout));
  CHECK(vkCreatePipelineLayout(
      device,
      INFO(PipelineLayoutCreateInfo, PIPELINE_LAYOUT_CREATE_INFO, .setLayoutCount = 1,
           .pSetLayouts = &set_layout, .pushConstantRangeCount = 1, .pPushConstantRanges = &RANGE),
      NULL, &layout));
  if (pushes) {
    CHECK(vkCreateDescriptorUpdateTemplate(
        device,
        INFO(DescriptorUpdateTemplateCreateInfo, DESCRIPTOR_UPDATE_TEMPLATE_CREATE_INFO,
             .descriptorUpdateEntryCount = 4, .pDescriptorUpdateEntries = entries,
             .templateType = VK_DESCRIPTOR_UPDATE_TEMPLATE_TYPE_PUSH_DESCRIPTORS_KHR,
             .pipelineBindPoint = VK_PIPELINE_BIND_POINT_COMPUTE, .pipelineLayout = layout),
        NULL, &template));
    return;
  }
  VkDescriptorPool pool;
  CHECK(vkCreateDescriptorPool(device,
                               INFO(DescriptorPoolCreateInfo, DESCRIPTOR_POOL_CREATE_INFO,
                                    .flags = IS("rebound") ? VK_DESCRIPTOR_POOL_CREATE_UPDATE_AFTER_BIND_BIT : 0,
                                    .maxSets = 1, .poolSizeCount = 4, .pPoolSizes = sizes),
                               NULL, &pool));
  CHECK(vkAllocateDescriptorSets(
      device,
      INFO(DescriptorSetAllocateInfo, DESCRIPTOR_SET_ALLOCATE_INFO, .descriptorPool = pool,
           .descriptorSetCount = 1, .pSetLayouts = &set_layout),
      &set));
  for (uint32_t at = 0; at < 4; at++) {
    vkUpdateDescriptorSets(device, 1,
                           INFO(WriteDescriptorSet, WRITE_DESCRIPTOR_SET, .dstSet = set,
                                .dstBinding = at, .descriptorCount = 1, .descriptorType = types[at],
                                .pImageInfo = &descriptors.image,
                                .pBufferInfo = descriptors.buffers + at % 3),
                           0, NULL);
  }
}

static void bind(VkPipelineBindPoint point) {
  if (template) {
    LOAD(vkCmdPushDescriptorSetWithTemplateKHR)(commands, template, layout, 0, &descriptors);
  } else {
    vkCmdBindDescriptorSets(commands, point, layout, 0, 1, &set, is_offset_dynamic(), &(uint32_t){256});
  }
  vkCmdPushConstants(commands, layout, VK_SHADER_STAGE_ALL, 0, 4, &HUNDRED);
}

static VkShaderModuleCreateInfo *read_code(const char *path) {
  FILE *file = fopen(path, "rb");
  if (!file) perror(path), exit(2);
  uint32_t *code = malloc(1 << 20);
  VkShaderModuleCreateInfo *info = malloc(sizeof *info);
  *info = *INFO(ShaderModuleCreateInfo, SHADER_MODULE_CREATE_INFO, .pCode = code,
                .codeSize = fread(code, 1, 1 << 20, file));
  return fclose(file), info;
}

static VkPipelineShaderStageCreateInfo stage_of(VkShaderStageFlagBits stage, const char *path) {
  VkPipelineShaderStageCreateInfo info =
      *INFO(PipelineShaderStageCreateInfo, PIPELINE_SHADER_STAGE_CREATE_INFO, .stage = stage,
            .pName = "main", .pSpecializationInfo = &CONSTANTS);
  if (IS("chained") || IS("library")) {
    info.pNext = read_code(path);
  } else {
    CHECK(vkCreateShaderModule(device, read_code(path), NULL, &info.module));
  }
  return info;
}

static void dispatch(const char *path, int is_used) {
  uint32_t stage = VK_SHADER_STAGE_COMPUTE_BIT;
  if (IS("object")) {
    VkShaderModuleCreateInfo *code = read_code(path);
    ShaderInfo info = {OBJECT_INFO, NULL, 0, stage, 0, 0, code->codeSize, code->pCode,
                       "main", 1, &set_layout, 1, &RANGE, &CONSTANTS};
    PFN_vkCreateShaders create = (PFN_vkCreateShaders)vkGetDeviceProcAddr(device, "vkCreateShadersEXT");
    uint64_t shader;
    CHECK(create(device, 1, &info, NULL, &shader) != (VkResult)INCOMPATIBLE_BINARY);
    info.codeType = 1;
    CHECK(create(device, 1, &info, NULL, &shader));
    if (IS("binary")) {
      PFN_vkGetShaderBinary get = (PFN_vkGetShaderBinary)vkGetDeviceProcAddr(device, "vkGetShaderBinaryDataEXT");
      info.codeType = 0, info.codeSize = 1 << 20;
      CHECK(get(device, shader, &info.codeSize, info.pCode));
      printf("%d\n", create(device, 1, &info, NULL, &shader)), exit(0);
    }
    if (!is_used) return;
    ((PFN_vkCmdBindShaders)vkGetDeviceProcAddr(device, "vkCmdBindShadersEXT"))(commands, 1, &stage, &shader);
  } else {
    VkComputePipelineCreateInfo infos[2];
    infos[0] = infos[1] = *INFO(ComputePipelineCreateInfo, COMPUTE_PIPELINE_CREATE_INFO,
                                .flags = IS("base") ? VK_PIPELINE_CREATE_DISPATCH_BASE_BIT : 0,
                                .stage = stage_of(stage, path), .layout = layout);
    VkPipelineCache cache;
    VkPipeline pipelines[2];
    CHECK(vkCreatePipelineCache(device, INFO(PipelineCacheCreateInfo, PIPELINE_CACHE_CREATE_INFO), NULL, &cache));
    if (IS("identifier")) {
      VkPipelineShaderStageModuleIdentifierCreateInfoEXT identifier = {
          VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_MODULE_IDENTIFIER_CREATE_INFO_EXT, NULL, 4,
          (const uint8_t *)"seen"};
      infos[0].flags = VK_PIPELINE_CREATE_FAIL_ON_PIPELINE_COMPILE_REQUIRED_BIT;
      infos[0].stage.module = VK_NULL_HANDLE;
      infos[0].stage.pNext = &identifier;
      CHECK(vkCreateComputePipelines(device, cache, 2, infos, NULL, pipelines) != VK_PIPELINE_COMPILE_REQUIRED);
      CHECK(pipelines[0] != VK_NULL_HANDLE);
    } else {
      CHECK(vkCreateComputePipelines(device, cache, 1, infos, NULL, pipelines + 1));
    }
    vkDestroyShaderModule(device, infos[1].stage.module, NULL);
    if (!is_used) return;
    vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_COMPUTE, pipelines[1]);
  }
  bind(VK_PIPELINE_BIND_POINT_COMPUTE);
  if (IS("base")) {
    vkCmdDispatchBase(commands, IS("shifted"), 0, 0, 2 - IS("shifted"), 1, 1);
  } else {
    vkCmdDispatch(commands, 2, 1, 1);
  }
  barrier(VK_NULL_HANDLE, 0, 0);
}

static void make_pass(void) {
  VkImageLayout general = VK_IMAGE_LAYOUT_GENERAL, read = descriptors.image.imageLayout;
  VkAttachmentDescription attachments[] = {
      {0, FORMAT, 1, VK_ATTACHMENT_LOAD_OP_DONT_CARE, .initialLayout = general, .finalLayout = general},
      {0, DEPTH_FORMAT, 1, .initialLayout = read, .finalLayout = general}};
  VkAttachmentReference uses[] = {{0, general}, {1, read}};
  VkSubpassDescription subpass = {.colorAttachmentCount = 1, .pColorAttachments = uses,
                                  .pDepthStencilAttachment = IS("depth") ? uses + 1 : NULL};
  CHECK(vkCreateRenderPass(
      device,
      INFO(RenderPassCreateInfo, RENDER_PASS_CREATE_INFO, .attachmentCount = 1 + IS("depth"),
           .pAttachments = attachments, .subpassCount = 1, .pSubpasses = &subpass),
      NULL, &pass));
}

static void begin_pass(VkImageView target) {
  VkImageView views[] = {target, descriptors.image.imageView};
  VkFramebufferAttachmentsCreateInfo described = *INFO(
      FramebufferAttachmentsCreateInfo, FRAMEBUFFER_ATTACHMENTS_CREATE_INFO, .attachmentImageInfoCount = 1,
      .pAttachmentImageInfos =
          INFO(FramebufferAttachmentImageInfo, FRAMEBUFFER_ATTACHMENT_IMAGE_INFO, .usage = target_usage,
               .width = SIDE, .height = SIDE, .layerCount = 1, .viewFormatCount = 1, .pViewFormats = &FORMAT));
  VkFramebuffer framebuffer;
  CHECK(vkCreateFramebuffer(
      device,
      INFO(FramebufferCreateInfo, FRAMEBUFFER_CREATE_INFO, .pNext = IS("imageless") ? &described : NULL,
           .flags = IS("imageless") ? VK_FRAMEBUFFER_CREATE_IMAGELESS_BIT : 0, .renderPass = pass,
           .attachmentCount = 1 + IS("depth"), .pAttachments = views, .width = SIDE, .height = SIDE,
           .layers = 1),
      NULL, &framebuffer));
  vkCmdBeginRenderPass(
      commands,
      INFO(RenderPassBeginInfo, RENDER_PASS_BEGIN_INFO, .renderPass = pass, .framebuffer = framebuffer,
           .pNext = INFO(RenderPassAttachmentBeginInfo, RENDER_PASS_ATTACHMENT_BEGIN_INFO,
                         .attachmentCount = IS("imageless"), .pAttachments = views),
           .renderArea = {{0}, {SIDE, SIDE}}),
      VK_SUBPASS_CONTENTS_INLINE);
}

static VkPipeline graphics_pipeline(char **paths) {
  if (IS("pass")) make_pass();
  VkPipelineShaderStageCreateInfo stages[] = {stage_of(VK_SHADER_STAGE_VERTEX_BIT, paths[0]),
                                              stage_of(VK_SHADER_STAGE_FRAGMENT_BIT, paths[1])};
  VkVertexInputAttributeDescription attributes[] = {{0, 0, VK_FORMAT_R32G32_SFLOAT, 0},
                                                    {1, IS("divisor"), VK_FORMAT_R8G8B8A8_UNORM, 8}};
  VkVertexInputBindingDescription sources[] = {{0, IS("stride") ? 0 : 12, VK_VERTEX_INPUT_RATE_VERTEX},
                                               {1, 12, VK_VERTEX_INPUT_RATE_INSTANCE}};
  VkPipelineVertexInputDivisorStateCreateInfoEXT pairs = {
      VK_STRUCTURE_TYPE_PIPELINE_VERTEX_INPUT_DIVISOR_STATE_CREATE_INFO_EXT, NULL, 1,
      &(VkVertexInputBindingDivisorDescriptionEXT){1, 2}};
  VkGraphicsPipelineCreateInfo whole = *INFO(
      GraphicsPipelineCreateInfo, GRAPHICS_PIPELINE_CREATE_INFO, .stageCount = 2, .pStages = stages,
      .pNext = INFO(PipelineRenderingCreateInfo, PIPELINE_RENDERING_CREATE_INFO,
                    .colorAttachmentCount = 1, .pColorAttachmentFormats = &FORMAT),
      .pVertexInputState = INFO(
          PipelineVertexInputStateCreateInfo, PIPELINE_VERTEX_INPUT_STATE_CREATE_INFO,
          .pNext = IS("divisor") ? &pairs : NULL,
          .vertexBindingDescriptionCount = 1 + IS("divisor"), .pVertexBindingDescriptions = sources,
          .vertexAttributeDescriptionCount = 2, .pVertexAttributeDescriptions = attributes),
      .pInputAssemblyState =
          INFO(PipelineInputAssemblyStateCreateInfo, PIPELINE_INPUT_ASSEMBLY_STATE_CREATE_INFO,
               .topology = VK_PRIMITIVE_TOPOLOGY_TRIANGLE_LIST),
      .pViewportState = INFO(PipelineViewportStateCreateInfo, PIPELINE_VIEWPORT_STATE_CREATE_INFO,
                             .viewportCount = 1, .pViewports = &(VkViewport){0, 0, SIDE, SIDE, 0, 1},
                             .scissorCount = 1, .pScissors = &(VkRect2D){{0}, {SIDE, SIDE}}),
      .pRasterizationState = INFO(PipelineRasterizationStateCreateInfo,
                                  PIPELINE_RASTERIZATION_STATE_CREATE_INFO, .lineWidth = 1),
      .pMultisampleState = INFO(PipelineMultisampleStateCreateInfo,
                                PIPELINE_MULTISAMPLE_STATE_CREATE_INFO, .rasterizationSamples = 1),
      .pDepthStencilState =
          INFO(PipelineDepthStencilStateCreateInfo, PIPELINE_DEPTH_STENCIL_STATE_CREATE_INFO),
      .pColorBlendState = INFO(
          PipelineColorBlendStateCreateInfo, PIPELINE_COLOR_BLEND_STATE_CREATE_INFO,
          .attachmentCount = 1,
          .pAttachments = &(VkPipelineColorBlendAttachmentState){.colorWriteMask = 15}),
      .pDynamicState = INFO(PipelineDynamicStateCreateInfo, PIPELINE_DYNAMIC_STATE_CREATE_INFO,
                            .dynamicStateCount = IS("stride"),
                            .pDynamicStates = &(VkDynamicState){VK_DYNAMIC_STATE_VERTEX_INPUT_BINDING_STRIDE}),
      .layout = layout, .renderPass = pass);
  VkPipeline parts[4], pipeline;
  for (int part = 0; part < 4 && IS("library"); part++) {
    VkGraphicsPipelineLibraryCreateInfoEXT which = {
        VK_STRUCTURE_TYPE_GRAPHICS_PIPELINE_LIBRARY_CREATE_INFO_EXT, (void *)whole.pNext, 1u << part};
    VkGraphicsPipelineCreateInfo info = whole;
    info.pNext = &which, info.flags = VK_PIPELINE_CREATE_LIBRARY_BIT_KHR;
    info.stageCount = part == 1 || part == 2, info.pStages = stages + (part == 2);
    CHECK(vkCreateGraphicsPipelines(device, VK_NULL_HANDLE, 1, &info, NULL, parts + part));
  }
  VkGraphicsPipelineCreateInfo linked = *INFO(
      GraphicsPipelineCreateInfo, GRAPHICS_PIPELINE_CREATE_INFO, .layout = layout,
      .pNext = INFO(PipelineLibraryCreateInfoKHR, PIPELINE_LIBRARY_CREATE_INFO_KHR,
                    .libraryCount = 4, .pLibraries = parts));
  CHECK(vkCreateGraphicsPipelines(device, VK_NULL_HANDLE, 1, IS("library") ? &linked : &whole, NULL, &pipeline));
  return pipeline;
}

static void begin_rendering(VkImageView target) {
  vkCmdBeginRendering(
      commands,
      INFO(RenderingInfo, RENDERING_INFO, .renderArea = {{0}, {SIDE, SIDE}}, .layerCount = 1,
           .colorAttachmentCount = 1,
           .pColorAttachments = INFO(RenderingAttachmentInfo, RENDERING_ATTACHMENT_INFO,
                                     .imageView = target, .imageLayout = VK_IMAGE_LAYOUT_GENERAL,
                                     .loadOp = VK_ATTACHMENT_LOAD_OP_CLEAR)));
}

static void draw(VkPipeline pipeline, VkImage target, VkImageLayout last) {
  VkBuffer buffers[] = {buffer, buffer};
  VkDeviceSize offsets[] = {VERTICES, VERTICES};
  barrier(target, VK_IMAGE_LAYOUT_UNDEFINED, VK_IMAGE_LAYOUT_GENERAL);
  (pass ? begin_pass : begin_rendering)(view_of(target, FORMAT, COLOUR));
  if (IS("restated")) vkCmdBindVertexBuffers2(commands, 0, 1, buffers, offsets, NULL, &(VkDeviceSize){24});
  vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_GRAPHICS, pipeline);
  bind(VK_PIPELINE_BIND_POINT_GRAPHICS);
  if (IS("stride")) {
    vkCmdBindVertexBuffers2(commands, 0, 1, buffers, offsets, NULL, &(VkDeviceSize){12});
    vkCmdBindVertexBuffers2(commands, 0, 1, buffers, offsets, NULL, NULL);
  } else if (!IS("restated")) {
    vkCmdBindVertexBuffers(commands, 0, 2, buffers, offsets);
  }
  vkCmdBindIndexBuffer(commands, buffer, VERTICES + 36, VK_INDEX_TYPE_UINT16);
  if (IS("counted")) {
    vkCmdDrawIndirectCount(commands, buffer, 0, buffer, 0, 1, 16);
  } else {
    vkCmdDrawIndexed(commands, 3, IS("divisor") ? 4 : 1, 0, 0, IS("divisor"));
  }
  (pass ? vkCmdEndRenderPass : vkCmdEndRendering)(commands);
  barrier(target, VK_IMAGE_LAYOUT_GENERAL, last);
}

static void present(VkPipeline pipeline) {
  VkSurfaceKHR surface;
  VkSwapchainKHR swapchain;
  VkImage images[16];
  VkFence fence;
  CHECK(((PFN_vkCreateHeadlessSurfaceEXT)vkGetInstanceProcAddr(instance, "vkCreateHeadlessSurfaceEXT"))(
      instance, INFO(HeadlessSurfaceCreateInfoEXT, HEADLESS_SURFACE_CREATE_INFO_EXT), NULL, &surface));
  CHECK(vkCreateSwapchainKHR(
      device,
      INFO(SwapchainCreateInfoKHR, SWAPCHAIN_CREATE_INFO_KHR, .surface = surface, .minImageCount = 4,
           .imageFormat = FORMAT, .imageExtent = {SIDE, SIDE}, .imageArrayLayers = 1,
           .imageUsage = target_usage, .preTransform = 1, .compositeAlpha = 1,
           .presentMode = VK_PRESENT_MODE_FIFO_KHR),
      NULL, &swapchain));
  CHECK(vkGetSwapchainImagesKHR(device, swapchain, &(uint32_t){16}, images));
  CHECK(vkCreateFence(device, INFO(FenceCreateInfo, FENCE_CREATE_INFO), NULL, &fence));
  for (uint32_t index;;) {
    CHECK(vkAcquireNextImageKHR(device, swapchain, UINT64_MAX, VK_NULL_HANDLE, fence, &index));
    CHECK(vkWaitForFences(device, 1, &fence, VK_TRUE, UINT64_MAX));
    CHECK(vkResetFences(device, 1, &fence));
    begin();
    draw(pipeline, images[index], VK_IMAGE_LAYOUT_PRESENT_SRC_KHR);
    submit();
    CHECK(vkQueuePresentKHR(queue, INFO(PresentInfoKHR, PRESENT_INFO_KHR, .swapchainCount = 1,
                                        .pSwapchains = &swapchain, .pImageIndices = &index)));
  }
}

int main(int count, char **arguments) {
  route = arguments[1];
  open_device();
  make_resources();
  make_descriptors();
  if (IS("present")) present(graphics_pipeline(arguments + 2));
  int draws = IS("draw") || IS("library");
  Storage unread = {0};
  if (IS("address")) {
    unread = new_storage(8 << 20);
    vkFreeMemory(device, new_storage(8 << 20).memory, NULL);
  }
  do {
    begin();
    if (draws) {
      // The layer adds to the usage of an image that a shader can read and a copy cannot.
      target_usage |= IS("imageless") ? VK_IMAGE_USAGE_SAMPLED_BIT : VK_IMAGE_USAGE_TRANSFER_SRC_BIT;
      VkImage target = new_image(FORMAT, SIDE, 1, target_usage);
      VkBufferImageCopy all = region(PIXELS, 0, SIDE);
      draw(graphics_pipeline(arguments + 2), target, VK_IMAGE_LAYOUT_GENERAL);
      if (!IS("imageless")) vkCmdCopyImageToBuffer(commands, target, VK_IMAGE_LAYOUT_GENERAL, buffer, 1, &all);
    }
    for (int at = 2; at < count && !draws; at++) {
      int is_used = arguments[at][0] != '-';
      dispatch(arguments[at] + !is_used, is_used);
    }
    vkDestroyBuffer(device, unread.buffer, NULL);
    vkFreeMemory(device, unread.memory, NULL);
    if (IS("rebound")) {
      vkUpdateDescriptorSets(device, 1,
                             INFO(WriteDescriptorSet, WRITE_DESCRIPTOR_SET, .dstSet = set, .dstBinding = 1,
                                  .descriptorCount = 1, .descriptorType = VK_DESCRIPTOR_TYPE_STORAGE_BUFFER,
                                  .pBufferInfo = &(VkDescriptorBufferInfo){buffer, UNIFORMS + 256, WORDS * 4}),
                             0, NULL);
    }
    submit();
    for (int at = 0; at < WORDS; at++) printf("%u\n", ((uint32_t *)(mapped + draws * PIXELS))[at]);
    fflush(stdout);
  } while (IS("forever"));
}
