/* A qemu 7.2 plugin. At each getppid() that the guest makes, it prints the instructions run since the one before. */
#include <inttypes.h>
#include <stddef.h>
#include <stdio.h>

enum { GETPPID = 173, ADD_TO_COUNTER = 0 };

/* Debian ships no header for the plugin interface. */
struct block;
size_t qemu_plugin_tb_n_insns(const struct block *block);
void qemu_plugin_register_vcpu_tb_exec_inline(struct block *block, int operation, void *counter, uint64_t amount);
void qemu_plugin_register_vcpu_tb_trans_cb(uint64_t plugin, void (*callback)(uint64_t, struct block *));
void qemu_plugin_register_vcpu_syscall_cb(uint64_t plugin, void (*callback)(uint64_t, unsigned, int64_t));

int qemu_plugin_version = 1;
static uint64_t executed;

static void on_translation(uint64_t plugin, struct block *block)
{
    qemu_plugin_register_vcpu_tb_exec_inline(block, ADD_TO_COUNTER, &executed, qemu_plugin_tb_n_insns(block));
}

static void on_system_call(uint64_t plugin, unsigned cpu, int64_t number)
{
    if (number == GETPPID) {
        dprintf(1, "%" PRIu64 "\n", executed);
        executed = 0;
    }
}

int qemu_plugin_install(uint64_t plugin, const void *info, int argc, char **argv)
{
    qemu_plugin_register_vcpu_tb_trans_cb(plugin, on_translation);
    qemu_plugin_register_vcpu_syscall_cb(plugin, on_system_call);
    return 0;
}
