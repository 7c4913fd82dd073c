// A Vulkan application for the layer's tests: vkapp ROUTE SHADER.spv...
//
// Compute routes dispatch each shader in turn, and print the buffer. A shader whose name starts
// with - is created and never used.
//   module      vkCreateShaderModule, with a pipeline cache and a descriptor set
//   chained     the code in the stage's chain, with push descriptors through a template
//   identifier  a module identifier first, as from an earlier run; then the code
//   object      a shader object, from a binary first; then from the code
//   forever     as module, without end
// Graphics routes take the shaders of a pipeline in their order, and print the pixels.
//   draw        one pipeline
//   library     four pipeline libraries, with chained code
//   present     draws to a headless swapchain, without end
//   crowd       FRAMES frames of 2,000 draws at 3840x2160, with the first shader and each of the rest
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
//   large       4,096 workgroups are dispatched
//   reused      one command buffer is submitted 6 times, and the uniform falls by 200 after each
//   queues      with reused, two queues take turns
//   indirect    the command's numbers are in a buffer
//   counted     vkCmdDrawIndexedIndirectCount
//   multi       vkCmdDrawMultiEXT
//   mesh        vkCmdDrawMeshTasksEXT
//   secondary   the draw is in a secondary command buffer
//   suspended   the render pass is suspended in one command buffer, and draws in the next
//   bindless    binding 3 is an array of 8 textures, of which only the first and the last are bound
//   buffered    the descriptors are in a descriptor buffer
//   compressed  the texture is in BC1
//   minimum     the sampler takes the least of the texels
//   lanes       the pipeline requires the device's own subgroup size
//   hasty       no barrier follows a dispatch
//   named       objects have names, and commands a label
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
enum { INDIRECT = 1536, TEXTURES = 8, CROWD_DRAWS = 2000, CROWD_WIDTH = 3840, CROWD_HEIGHT = 2160 };
static const VkFormat FORMAT = VK_FORMAT_B8G8R8A8_UNORM;
static const VkFormat DEPTH_FORMAT = VK_FORMAT_D24_UNORM_S8_UINT;
static const VkImageAspectFlags COLOUR = VK_IMAGE_ASPECT_COLOR_BIT;
static const VkBufferUsageFlags DESCRIPTOR_USAGE = VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT |
                                                   VK_BUFFER_USAGE_RESOURCE_DESCRIPTOR_BUFFER_BIT_EXT |
                                                   VK_BUFFER_USAGE_SAMPLER_DESCRIPTOR_BUFFER_BIT_EXT;
static const uint32_t SEVEN = 7, HUNDRED = 100;
static const VkSpecializationInfo CONSTANTS = {1, &(VkSpecializationMapEntry){0, 0, 4}, 4, &SEVEN};
static const VkPushConstantRange RANGE = {VK_SHADER_STAGE_ALL, 0, 4};

static const char *route;
static VkInstance instance;
static VkPhysicalDevice physical;
static VkDevice device;
static VkQueue queue;
static VkCommandPool command_pool;
static VkCommandBuffer commands, earlier_commands;
static VkExtent2D area = {SIDE, SIDE};
static VkDeviceAddress descriptor_address;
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

static VkCommandBuffer new_commands(VkCommandBufferLevel level) {
  VkCommandBuffer made;
  CHECK(vkAllocateCommandBuffers(device,
                                 INFO(CommandBufferAllocateInfo, COMMAND_BUFFER_ALLOCATE_INFO,
                                      .commandPool = command_pool, .level = level, .commandBufferCount = 1),
                                 &made));
  return made;
}

static int has_addresses(void) { return IS("address") || IS("buffered"); }

static void open_device(void) {
  const char *extensions[8] = {"VK_EXT_debug_utils", "VK_KHR_surface", "VK_EXT_headless_surface"};
  CHECK(vkCreateInstance(
      INFO(InstanceCreateInfo, INSTANCE_CREATE_INFO, .ppEnabledExtensionNames = extensions,
           .enabledExtensionCount = IS("present") ? 3 : IS("named"),
           .pApplicationInfo =
               INFO(ApplicationInfo, APPLICATION_INFO, .apiVersion = VK_API_VERSION_1_3)),
      NULL, &instance));
  vkEnumeratePhysicalDevices(instance, &(uint32_t){1}, &physical);
  // Each of these variations needs one extension, and the first feature of its structure.
  struct {
    const char *variation, *extension;
    VkStructureType features;
  } needs[] = {{"chained", "VK_KHR_push_descriptor"},
               {"library", "VK_KHR_pipeline_library"},
               {"library", "VK_EXT_graphics_pipeline_library", VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_GRAPHICS_PIPELINE_LIBRARY_FEATURES_EXT},
               {"chained", "VK_KHR_pipeline_library"},
               {"chained", "VK_EXT_graphics_pipeline_library", VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_GRAPHICS_PIPELINE_LIBRARY_FEATURES_EXT},
               {"present", "VK_KHR_swapchain"},
               {"object", "VK_EXT_shader_object", OBJECT_FEATURES},
               {"multi", "VK_EXT_multi_draw", VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MULTI_DRAW_FEATURES_EXT},
               {"mesh", "VK_EXT_mesh_shader", VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MESH_SHADER_FEATURES_EXT},
               {"buffered", "VK_EXT_descriptor_buffer", VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_DESCRIPTOR_BUFFER_FEATURES_EXT}};
  VkPhysicalDeviceMeshShaderFeaturesEXT features[sizeof needs / sizeof *needs];
  void *chain = NULL;
  uint32_t count = 0;
  for (size_t at = 0; at < sizeof needs / sizeof *needs; at++) {
    if (!IS(needs[at].variation)) continue;
    extensions[count++] = needs[at].extension;
    int is_mesh = !strcmp(needs[at].variation, "mesh");
    features[at] = (VkPhysicalDeviceMeshShaderFeaturesEXT){needs[at].features, chain, VK_TRUE, is_mesh};
    if (needs[at].features) chain = features + at;
  }
  VkPhysicalDeviceVulkan12Features varied = *INFO(
      PhysicalDeviceVulkan12Features, PHYSICAL_DEVICE_VULKAN_1_2_FEATURES, .pNext = chain,
      .bufferDeviceAddress = has_addresses(),
      .descriptorBindingPartiallyBound = IS("partial") || IS("bindless"),
      .runtimeDescriptorArray = IS("bindless"), .shaderSampledImageArrayNonUniformIndexing = IS("bindless"),
      .descriptorBindingStorageBufferUpdateAfterBind = IS("rebound"),
      .separateDepthStencilLayouts = IS("apart"), .drawIndirectCount = IS("counted"),
      .samplerFilterMinmax = IS("minimum"), .imagelessFramebuffer = IS("imageless"));
  VkPhysicalDeviceFeatures offered;
  vkGetPhysicalDeviceFeatures(physical, &offered);
  VkPhysicalDeviceFeatures core = {.tessellationShader = offered.tessellationShader,
                                   .geometryShader = offered.geometryShader,
                                   .textureCompressionBC = IS("compressed")};
  CHECK(vkCreateDevice(
      physical,
      INFO(DeviceCreateInfo, DEVICE_CREATE_INFO, .queueCreateInfoCount = 1, .pEnabledFeatures = &core,
           .pNext = INFO(PhysicalDeviceVulkan13Features, PHYSICAL_DEVICE_VULKAN_1_3_FEATURES,
                         .pNext = &varied, .dynamicRendering = VK_TRUE, .subgroupSizeControl = IS("lanes")),
           .pQueueCreateInfos = INFO(DeviceQueueCreateInfo, DEVICE_QUEUE_CREATE_INFO,
                                     .queueCount = 1 + IS("queues"), .pQueuePriorities = (float[]){1, 1}),
           .enabledExtensionCount = count, .ppEnabledExtensionNames = extensions),
      NULL, &device));
  vkGetDeviceQueue(device, 0, 0, &queue);
  CHECK(vkCreateCommandPool(device,
                            INFO(CommandPoolCreateInfo, COMMAND_POOL_CREATE_INFO,
                                 .flags = VK_COMMAND_POOL_CREATE_RESET_COMMAND_BUFFER_BIT),
                            NULL, &command_pool));
  commands = new_commands(VK_COMMAND_BUFFER_LEVEL_PRIMARY);
}

static void name(VkObjectType type, void *object, const char *text) {
  if (!IS("named")) return;
  CHECK(((PFN_vkSetDebugUtilsObjectNameEXT)vkGetInstanceProcAddr(instance, "vkSetDebugUtilsObjectNameEXT"))(
      device, INFO(DebugUtilsObjectNameInfoEXT, DEBUG_UTILS_OBJECT_NAME_INFO_EXT, .objectType = type,
                   .objectHandle = (uint64_t)object, .pObjectName = text)));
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

static void submit_again(void) {
  VkCommandBuffer both[] = {earlier_commands, commands};
  CHECK(vkQueueSubmit(queue, 1,
                      INFO(SubmitInfo, SUBMIT_INFO, .commandBufferCount = earlier_commands ? 2 : 1,
                           .pCommandBuffers = both + !earlier_commands),
                      VK_NULL_HANDLE));
  CHECK(vkQueueWaitIdle(queue));
}

static void submit(void) {
  CHECK(vkEndCommandBuffer(commands));
  submit_again();
}

// lavapipe has one type of memory.
static VkDeviceMemory allocate(VkDeviceSize size) {
  VkDeviceMemory memory;
  VkMemoryAllocateFlags flags = has_addresses() ? VK_MEMORY_ALLOCATE_DEVICE_ADDRESS_BIT : 0;
  CHECK(vkAllocateMemory(
      device,
      INFO(MemoryAllocateInfo, MEMORY_ALLOCATE_INFO, .allocationSize = size,
           .pNext = INFO(MemoryAllocateFlagsInfo, MEMORY_ALLOCATE_FLAGS_INFO, .flags = flags)),
      NULL, &memory));
  return memory;
}

static VkDeviceAddress address_of(VkBuffer own) {
  return vkGetBufferDeviceAddress(device, INFO(BufferDeviceAddressInfo, BUFFER_DEVICE_ADDRESS_INFO, .buffer = own));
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
  if (IS("address")) it.address = address_of(it.buffer);
  return it;
}

static VkImage new_image(VkFormat format, VkExtent2D size, uint32_t levels, VkImageUsageFlags usage) {
  VkImage image;
  CHECK(vkCreateImage(device,
                      INFO(ImageCreateInfo, IMAGE_CREATE_INFO, .imageType = VK_IMAGE_TYPE_2D,
                           .format = format, .extent = {size.width, size.height, 1}, .mipLevels = levels,
                           .arrayLayers = 1, .samples = 1, .usage = usage),
                      NULL, &image));
  VkMemoryRequirements needs;
  vkGetImageMemoryRequirements(device, image, &needs);
  CHECK(vkBindImageMemory(device, image, allocate(needs.size), 0));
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
  VkImage image = new_image(format, area, 1, usage);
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

static int is_offset_dynamic(void) { return !IS("chained") && !IS("rebound") && !IS("buffered"); }

static void make_resources(void) {
  VkDeviceMemory memory = allocate(1 << 16);
  VkBuffer upload;
  VkBufferCreateInfo info = *INFO(BufferCreateInfo, BUFFER_CREATE_INFO, .size = 4096,
                                  .usage = VK_BUFFER_USAGE_TRANSFER_SRC_BIT);
  CHECK(vkCreateBuffer(device, &info, NULL, &upload));
  info.usage = VK_BUFFER_USAGE_STORAGE_BUFFER_BIT | VK_BUFFER_USAGE_UNIFORM_BUFFER_BIT |
               VK_BUFFER_USAGE_VERTEX_BUFFER_BIT | VK_BUFFER_USAGE_INDEX_BUFFER_BIT |
               VK_BUFFER_USAGE_INDIRECT_BUFFER_BIT | VK_BUFFER_USAGE_TRANSFER_DST_BIT;
  if (IS("buffered")) info.usage |= VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT;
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

  // The numbers of an indexed draw, a count of draws, and the numbers of a dispatch.
  memcpy(mapped + INDIRECT, (uint32_t[]){3, 1, 0, 0, 0, 1, 2, 1, 1}, 36);

  VkFormat format = IS("compressed") ? VK_FORMAT_BC1_RGB_UNORM_BLOCK : FORMAT;
  VkImage texture = new_image(format, (VkExtent2D){2, 2}, 2, VK_IMAGE_USAGE_SAMPLED_BIT | VK_IMAGE_USAGE_TRANSFER_DST_BIT);
  VkBufferImageCopy levels[] = {region(TEXELS, 0, 2), region(TEXELS + 16, 1, 1)};
  begin();
  barrier(texture, VK_IMAGE_LAYOUT_UNDEFINED, VK_IMAGE_LAYOUT_GENERAL);
  vkCmdCopyBufferToImage(commands, upload, texture, VK_IMAGE_LAYOUT_GENERAL, 2, levels);
  if (!IS("partial")) barrier(texture, VK_IMAGE_LAYOUT_GENERAL, VK_IMAGE_LAYOUT_SHADER_READ_ONLY_OPTIMAL);
  submit();
  VkSamplerAddressMode clamp = VK_SAMPLER_ADDRESS_MODE_CLAMP_TO_EDGE;
  VkSamplerReductionModeCreateInfo least = *INFO(SamplerReductionModeCreateInfo, SAMPLER_REDUCTION_MODE_CREATE_INFO,
                                                 .reductionMode = VK_SAMPLER_REDUCTION_MODE_MIN);
  CHECK(vkCreateSampler(device,
                        INFO(SamplerCreateInfo, SAMPLER_CREATE_INFO, .pNext = IS("minimum") ? &least : NULL, .addressModeU = clamp,
                             .addressModeV = clamp, .maxLod = VK_LOD_CLAMP_NONE),
                        NULL, &descriptors.image.sampler));
  descriptors.image.imageView = view_of(texture, format, COLOUR);
  descriptors.image.imageLayout = VK_IMAGE_LAYOUT_SHADER_READ_ONLY_OPTIMAL;
  descriptors.buffers[0] = descriptors.buffers[1] = (VkDescriptorBufferInfo){buffer, 0, WORDS * 4};
  descriptors.buffers[2] = (VkDescriptorBufferInfo){buffer, UNIFORMS + (is_offset_dynamic() ? 0 : 256), 16};
  if (IS("address")) {
    *(VkDeviceAddress *)(mapped + UNIFORMS + 256 + 8) = new_storage(IS("big") ? 129 << 20 : 64).address;
  }
  if (IS("swizzle") || IS("depth") || IS("stencil")) make_flat_texture();
}

static void fill_descriptor_buffer(const VkDescriptorType *types) {
  VkPhysicalDeviceDescriptorBufferPropertiesEXT sizes = {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_DESCRIPTOR_BUFFER_PROPERTIES_EXT};
  vkGetPhysicalDeviceProperties2(physical, INFO(PhysicalDeviceProperties2, PHYSICAL_DEVICE_PROPERTIES_2, .pNext = &sizes));
  VkBuffer own;
  VkDeviceMemory memory = allocate(1 << 16);
  char *bytes;
  CHECK(vkCreateBuffer(device, INFO(BufferCreateInfo, BUFFER_CREATE_INFO, .size = 1 << 15, .usage = DESCRIPTOR_USAGE), NULL, &own));
  CHECK(vkBindBufferMemory(device, own, memory, 0));
  CHECK(vkMapMemory(device, memory, 0, VK_WHOLE_SIZE, 0, (void **)&bytes));
  for (uint32_t at = 0; at < 4; at++) {
    VkDescriptorBufferInfo range = descriptors.buffers[at % 3];
    VkDescriptorAddressInfoEXT place = *INFO(DescriptorAddressInfoEXT, DESCRIPTOR_ADDRESS_INFO_EXT,
                                             .address = address_of(buffer) + range.offset, .range = range.range);
    VkDescriptorGetInfoEXT info = *INFO(DescriptorGetInfoEXT, DESCRIPTOR_GET_INFO_EXT, .type = types[at],
                                        .data.pStorageBuffer = &place);
    if (at == 3) info.data.pCombinedImageSampler = &descriptors.image;
    size_t size = at == 3   ? sizes.combinedImageSamplerDescriptorSize
                  : at == 2 ? sizes.uniformBufferDescriptorSize
                            : sizes.storageBufferDescriptorSize;
    VkDeviceSize offset;
    LOAD(vkGetDescriptorSetLayoutBindingOffsetEXT)(device, set_layout, at, &offset);
    LOAD(vkGetDescriptorEXT)(device, &info, size, bytes + offset);
  }
  descriptor_address = address_of(own);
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
  if (IS("bindless")) bindings[3].descriptorCount = sizes[3].descriptorCount = TEXTURES;
  VkDescriptorBindingFlags flags[] = {0, IS("rebound") ? VK_DESCRIPTOR_BINDING_UPDATE_AFTER_BIND_BIT : 0,
                                      0, IS("partial") || IS("bindless") ? VK_DESCRIPTOR_BINDING_PARTIALLY_BOUND_BIT : 0};
  CHECK(vkCreateDescriptorSetLayout(
      device,
      INFO(DescriptorSetLayoutCreateInfo, DESCRIPTOR_SET_LAYOUT_CREATE_INFO, .bindingCount = 4,
           .pNext = INFO(DescriptorSetLayoutBindingFlagsCreateInfo,
                         DESCRIPTOR_SET_LAYOUT_BINDING_FLAGS_CREATE_INFO, .bindingCount = 4,
                         .pBindingFlags = flags),
           .flags = pushes          ? VK_DESCRIPTOR_SET_LAYOUT_CREATE_PUSH_DESCRIPTOR_BIT_KHR
                    : IS("rebound") ? VK_DESCRIPTOR_SET_LAYOUT_CREATE_UPDATE_AFTER_BIND_POOL_BIT
                    : IS("buffered") ? VK_DESCRIPTOR_SET_LAYOUT_CREATE_DESCRIPTOR_BUFFER_BIT_EXT
                                     : 0,
           .pBindings = bindings),
      NULL, &set_layout));
  CHECK(vkCreatePipelineLayout(
      device,
      INFO(PipelineLayoutCreateInfo, PIPELINE_LAYOUT_CREATE_INFO, .setLayoutCount = 1,
           .pSetLayouts = &set_layout, .pushConstantRangeCount = 1, .pPushConstantRanges = &RANGE),
      NULL, &layout));
  if (IS("buffered")) return fill_descriptor_buffer(types);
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
  for (uint32_t turn = 0; turn < 4 + IS("bindless"); turn++) {
    uint32_t at = turn < 4 ? turn : 3;
    vkUpdateDescriptorSets(device, 1,
                           INFO(WriteDescriptorSet, WRITE_DESCRIPTOR_SET, .dstSet = set,
                                .dstBinding = at, .descriptorCount = 1, .descriptorType = types[at],
                                .dstArrayElement = turn < 4 ? 0 : TEXTURES - 1, .pImageInfo = &descriptors.image,
                                .pBufferInfo = descriptors.buffers + at % 3),
                           0, NULL);
  }
}

static void bind(VkPipelineBindPoint point) {
  if (template) {
    LOAD(vkCmdPushDescriptorSetWithTemplateKHR)(commands, template, layout, 0, &descriptors);
  } else if (descriptor_address) {
    LOAD(vkCmdBindDescriptorBuffersEXT)(commands, 1,
                                        INFO(DescriptorBufferBindingInfoEXT, DESCRIPTOR_BUFFER_BINDING_INFO_EXT,
                                             .address = descriptor_address, .usage = DESCRIPTOR_USAGE));
    LOAD(vkCmdSetDescriptorBufferOffsetsEXT)(commands, point, layout, 0, 1, &(uint32_t){0}, &(VkDeviceSize){0});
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

static VkPipelineCreateFlags pipeline_flags(void) {
  return IS("buffered") ? VK_PIPELINE_CREATE_DESCRIPTOR_BUFFER_BIT_EXT : IS("base") ? VK_PIPELINE_CREATE_DISPATCH_BASE_BIT : 0;
}

// The stage is that of the module's first entry point.
static VkPipelineShaderStageCreateInfo stage_of(const char *path) {
  enum { ENTRY_POINT = 15, TASK_MODEL = 5364, MESH_MODEL = 5365 };
  VkShaderModuleCreateInfo *code = read_code(path);
  const uint32_t *word = code->pCode + 5;
  while ((*word & 0xffff) != ENTRY_POINT) word += *word >> 16;
  VkShaderStageFlagBits stage = word[1] == TASK_MODEL   ? VK_SHADER_STAGE_TASK_BIT_EXT
                                : word[1] == MESH_MODEL ? VK_SHADER_STAGE_MESH_BIT_EXT
                                                        : 1 << word[1];
  VkPipelineShaderStageCreateInfo info =
      *INFO(PipelineShaderStageCreateInfo, PIPELINE_SHADER_STAGE_CREATE_INFO, .stage = stage,
            .pName = "main", .pSpecializationInfo = &CONSTANTS);
  if (IS("chained") || IS("library")) {
    info.pNext = code;
  } else {
    CHECK(vkCreateShaderModule(device, code, NULL, &info.module));
    name(VK_OBJECT_TYPE_SHADER_MODULE, info.module, path);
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
                                .flags = pipeline_flags(), .stage = stage_of(path), .layout = layout);
    VkPhysicalDeviceSubgroupProperties lanes = {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SUBGROUP_PROPERTIES};
    vkGetPhysicalDeviceProperties2(physical, INFO(PhysicalDeviceProperties2, PHYSICAL_DEVICE_PROPERTIES_2, .pNext = &lanes));
    VkPipelineShaderStageRequiredSubgroupSizeCreateInfo required = {
        VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_REQUIRED_SUBGROUP_SIZE_CREATE_INFO, NULL, lanes.subgroupSize};
    if (IS("lanes")) infos[0].stage.pNext = &required;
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
  } else if (IS("indirect")) {
    vkCmdDispatchIndirect(commands, buffer, INDIRECT + 24);
  } else {
    vkCmdDispatch(commands, IS("large") ? 4096 : 2, 1, 1);
  }
  if (!IS("hasty")) barrier(VK_NULL_HANDLE, 0, 0);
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
  name(VK_OBJECT_TYPE_RENDER_PASS, pass, "lighting");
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

static VkPipeline graphics_pipeline(char **paths, uint32_t count) {
  if (IS("pass")) make_pass();
  VkPipelineShaderStageCreateInfo stages[5];
  int has_patches = 0;
  for (uint32_t at = 0; at < count; at++) {
    stages[at] = stage_of(paths[at]);
    has_patches |= stages[at].stage == VK_SHADER_STAGE_TESSELLATION_CONTROL_BIT;
  }
  VkVertexInputAttributeDescription attributes[] = {{0, 0, VK_FORMAT_R32G32_SFLOAT, 0},
                                                    {1, 0, VK_FORMAT_R8G8B8A8_UNORM, 8}};
  VkVertexInputBindingDescription source = {0, 12, VK_VERTEX_INPUT_RATE_VERTEX};
  VkGraphicsPipelineCreateInfo whole = *INFO(
      GraphicsPipelineCreateInfo, GRAPHICS_PIPELINE_CREATE_INFO, .stageCount = count, .pStages = stages,
      .flags = pipeline_flags(),
      .pTessellationState = INFO(PipelineTessellationStateCreateInfo,
                                 PIPELINE_TESSELLATION_STATE_CREATE_INFO, .patchControlPoints = 3),
      .pNext = INFO(PipelineRenderingCreateInfo, PIPELINE_RENDERING_CREATE_INFO,
                    .colorAttachmentCount = 1, .pColorAttachmentFormats = &FORMAT),
      .pVertexInputState = INFO(
          PipelineVertexInputStateCreateInfo, PIPELINE_VERTEX_INPUT_STATE_CREATE_INFO,
          .vertexBindingDescriptionCount = 1, .pVertexBindingDescriptions = &source,
          .vertexAttributeDescriptionCount = 2, .pVertexAttributeDescriptions = attributes),
      .pInputAssemblyState =
          INFO(PipelineInputAssemblyStateCreateInfo, PIPELINE_INPUT_ASSEMBLY_STATE_CREATE_INFO,
               .topology = has_patches ? VK_PRIMITIVE_TOPOLOGY_PATCH_LIST : VK_PRIMITIVE_TOPOLOGY_TRIANGLE_LIST),
      .pViewportState = INFO(PipelineViewportStateCreateInfo, PIPELINE_VIEWPORT_STATE_CREATE_INFO,
                             .viewportCount = 1, .pViewports = &(VkViewport){0, 0, area.width, area.height, 0, 1},
                             .scissorCount = 1, .pScissors = &(VkRect2D){{0}, area}),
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
  name(VK_OBJECT_TYPE_PIPELINE, pipeline, "water\033[2J");
  return pipeline;
}

static void begin_rendering(VkImageView target, VkRenderingFlags flags) {
  vkCmdBeginRendering(
      commands,
      INFO(RenderingInfo, RENDERING_INFO, .flags = flags, .renderArea = {{0}, area}, .layerCount = 1,
           .colorAttachmentCount = 1,
           .pColorAttachments = INFO(RenderingAttachmentInfo, RENDERING_ATTACHMENT_INFO,
                                     .imageView = target, .imageLayout = VK_IMAGE_LAYOUT_GENERAL,
                                     .loadOp = VK_ATTACHMENT_LOAD_OP_CLEAR)));
}

static void record_draw(VkPipeline pipeline, uint32_t first_instance) {
  vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_GRAPHICS, pipeline);
  bind(VK_PIPELINE_BIND_POINT_GRAPHICS);
  vkCmdBindVertexBuffers(commands, 0, 1, &buffer, &(VkDeviceSize){VERTICES});
  vkCmdBindIndexBuffer(commands, buffer, VERTICES + 36, VK_INDEX_TYPE_UINT16);
  if (IS("counted")) {
    vkCmdDrawIndexedIndirectCount(commands, buffer, INDIRECT, buffer, INDIRECT + 20, 1, 20);
  } else if (IS("indirect")) {
    vkCmdDrawIndexedIndirect(commands, buffer, INDIRECT, 1, 20);
  } else if (IS("multi")) {
    LOAD(vkCmdDrawMultiEXT)(commands, 2, (VkMultiDrawInfoEXT[]){{0, 3}, {0, 3}}, 1, 0, 8);
  } else if (IS("mesh")) {
    LOAD(vkCmdDrawMeshTasksEXT)(commands, 1, 1, 1);
  } else {
    vkCmdDrawIndexed(commands, 3, 1, 0, 0, first_instance);
  }
}

static void record_in_secondary(VkPipeline pipeline) {
  VkCommandBuffer outer = commands, inner = commands = new_commands(VK_COMMAND_BUFFER_LEVEL_SECONDARY);
  CHECK(vkBeginCommandBuffer(
      inner, INFO(CommandBufferBeginInfo, COMMAND_BUFFER_BEGIN_INFO,
                  .flags = VK_COMMAND_BUFFER_USAGE_RENDER_PASS_CONTINUE_BIT,
                  .pInheritanceInfo = INFO(
                      CommandBufferInheritanceInfo, COMMAND_BUFFER_INHERITANCE_INFO,
                      .pNext = INFO(CommandBufferInheritanceRenderingInfo, COMMAND_BUFFER_INHERITANCE_RENDERING_INFO,
                                    .colorAttachmentCount = 1, .pColorAttachmentFormats = &FORMAT,
                                    .rasterizationSamples = 1)))));
  record_draw(pipeline, 0);
  CHECK(vkEndCommandBuffer(inner));
  vkCmdExecuteCommands(commands = outer, 1, &inner);
}

static void draw(VkPipeline pipeline, VkImage target, VkImageLayout last) {
  VkImageView view = view_of(target, FORMAT, COLOUR);
  barrier(target, VK_IMAGE_LAYOUT_UNDEFINED, VK_IMAGE_LAYOUT_GENERAL);
  if (IS("named")) {
    LOAD(vkCmdBeginDebugUtilsLabelEXT)(commands, INFO(DebugUtilsLabelEXT, DEBUG_UTILS_LABEL_EXT, .pLabelName = "lake"));
  }
  if (IS("suspended")) {
    begin_rendering(view, VK_RENDERING_SUSPENDING_BIT);
    vkCmdEndRendering(commands);
    CHECK(vkEndCommandBuffer(earlier_commands = commands));
    commands = new_commands(VK_COMMAND_BUFFER_LEVEL_PRIMARY);
    begin();
    begin_rendering(view, VK_RENDERING_RESUMING_BIT);
  } else if (pass) {
    begin_pass(view);
  } else {
    begin_rendering(view, IS("secondary") ? VK_RENDERING_CONTENTS_SECONDARY_COMMAND_BUFFERS_BIT : 0);
  }
  if (IS("secondary")) {
    record_in_secondary(pipeline);
  } else {
    record_draw(pipeline, 0);
  }
  (pass ? vkCmdEndRenderPass : vkCmdEndRendering)(commands);
  if (IS("named")) LOAD(vkCmdEndDebugUtilsLabelEXT)(commands);
  barrier(target, VK_IMAGE_LAYOUT_GENERAL, last);
}

// Each draw has its number as its instance, by which the vertex shader can give it a place.
static void draw_crowd(char **paths, int count) {
  area = (VkExtent2D){CROWD_WIDTH, CROWD_HEIGHT};
  VkImage target = new_image(FORMAT, area, 1, target_usage);
  VkImageView view = view_of(target, FORMAT, COLOUR);
  VkPipeline *pipelines = calloc(count, sizeof *pipelines);
  for (int at = 1; at < count; at++) pipelines[at - 1] = graphics_pipeline((char *[]){paths[0], paths[at]}, 2);
  for (int frame = atoi(getenv("FRAMES")); frame > 0; frame--) {
    begin();
    barrier(target, VK_IMAGE_LAYOUT_UNDEFINED, VK_IMAGE_LAYOUT_GENERAL);
    begin_rendering(view, 0);
    for (int at = 0; at < CROWD_DRAWS; at++) record_draw(pipelines[at % (count - 1)], at);
    vkCmdEndRendering(commands);
    submit();
  }
  exit(0);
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
  if (IS("present")) present(graphics_pipeline(arguments + 2, count - 2));
  if (IS("crowd")) draw_crowd(arguments + 2, count - 2);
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
      VkImage target = new_image(FORMAT, area, 1, target_usage);
      VkBufferImageCopy all = region(PIXELS, 0, SIDE);
      draw(graphics_pipeline(arguments + 2, count - 2), target, VK_IMAGE_LAYOUT_GENERAL);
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
    for (uint32_t turn = 1; turn < 6 && IS("reused"); turn++) {
      *(uint32_t *)(mapped + UNIFORMS + 256) -= 200;
      vkGetDeviceQueue(device, 0, IS("queues") ? turn % 2 : 0, &queue);
      submit_again();
    }
    for (int at = 0; at < WORDS; at++) printf("%u\n", ((uint32_t *)(mapped + draws * PIXELS))[at]);
    fflush(stdout);
  } while (IS("forever"));
}
