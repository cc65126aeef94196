// SPDX-License-Identifier: GPL-2.0-only
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "symbols/binary_elf.h"

#ifdef __aarch64__
#define NATIVE_MACHINE EM_AARCH64
#else
#define NATIVE_MACHINE EM_X86_64
#endif

struct debug_search {
	Dwfl_Callbacks callbacks;
	char *folders;
};

/* Without DEBUGINFOD_URLS, libdw asks no server. The command's environment keeps its order. */
static int find_local_debuginfo(Dwfl_Module *module, void **data, const char *name, Dwarf_Addr base,
				const char *path, const char *link, GElf_Word crc, char **found)
{
	char **inherited = environ, *none[] = { NULL };
	int fd;

	environ = none;
	fd = dwfl_standard_find_debuginfo(module, data, name, base, path, link, crc, found);
	environ = inherited;
	return fd;
}

bool next_segment(Elf *elf, size_t *index, GElf_Word type, GElf_Phdr *segment)
{
	size_t count;

	while (!elf_getphdrnum(elf, &count) && *index < count) {
		if (gelf_getphdr(elf, (int)(*index)++, segment) && segment->p_type == type)
			return true;
	}
	return false;
}

const char *next_section(Elf *elf, Elf_Scn **section, GElf_Shdr *header)
{
	size_t names;

	*section = elf_nextscn(elf, *section);
	if (!gelf_getshdr(*section, header) || elf_getshdrstrndx(elf, &names))
		return NULL;
	return elf_strptr(elf, names, header->sh_name) ?: "";
}

static void read_interpreter(struct binary *binary)
{
	GElf_Phdr segment;
	Elf_Data *data;

	if (!next_segment(binary->elf, &(size_t){ 0 }, PT_INTERP, &segment))
		return;
	data = elf_getdata_rawchunk(binary->elf, (int64_t)segment.p_offset, segment.p_filesz,
				    ELF_T_BYTE);
	if (data && data->d_buf)
		binary->interpreter = g_string_chunk_insert_len(binary->texts, data->d_buf,
								(gssize)data->d_size);
}

static void read_dynamic(struct binary *binary, Elf_Scn *section, const GElf_Shdr *header)
{
	Elf_Data *data = elf_getdata(section, NULL);
	GElf_Dyn entry;

	for (int i = 0; gelf_getdyn(data, i, &entry); i++) {
		if (entry.d_tag == DT_SONAME)
			binary->soname = elf_strptr(binary->elf, header->sh_link, entry.d_un.d_val);
		if (entry.d_tag == DT_RUNPATH || (entry.d_tag == DT_RPATH && !binary->runpath))
			binary->runpath = elf_strptr(binary->elf, header->sh_link,
						     entry.d_un.d_val);
		if (entry.d_tag == DT_AUDIT || entry.d_tag == DT_DEPAUDIT)
			binary->has_auditor = true;
	}
}

static bool read_headers(struct binary *binary)
{
	Elf_Scn *section = NULL;
	GElf_Ehdr file;
	GElf_Shdr header;

	binary->elf = dwfl_module_getelf(binary->module, &(GElf_Addr){ 0 });
	if (!gelf_getehdr(binary->elf, &file) || (file.e_type != ET_EXEC && file.e_type != ET_DYN))
		return false;
	binary->entry = file.e_entry;
	binary->is_native = file.e_machine == NATIVE_MACHINE &&
			    file.e_ident[EI_CLASS] == ELFCLASS64;
	read_interpreter(binary);
	while (next_section(binary->elf, &section, &header)) {
		if (header.sh_type == SHT_DYNAMIC)
			read_dynamic(binary, section, &header);
	}
	return true;
}

static bool report(struct binary *binary, const char *root)
{
	g_autofree char *path = g_strconcat(root, binary->path, NULL);
	struct debug_search *search = g_new0(struct debug_search, 1);
	int fd = fcntl(binary->fd, F_DUPFD_CLOEXEC, 0);

	search->folders = g_strdup_printf(":.debug:%s/usr/lib/debug", root);
	search->callbacks.find_debuginfo = find_local_debuginfo;
	search->callbacks.section_address = dwfl_offline_section_address;
	search->callbacks.debuginfo_path = &search->folders;
	binary->search = search;
	binary->session = xcheck(dwfl_begin(&search->callbacks));
	binary->module = dwfl_report_elf(binary->session, path, path, fd, 0, true);
	dwfl_report_end(binary->session, NULL, NULL);
	if (!binary->module && fd >= 0)
		close(fd);
	return binary->module;
}

struct binary *binary_open(int fd, const char *root, const char *path)
{
	struct binary *binary = g_new0(struct binary, 1);
	char magic[SELFMAG];
	struct stat file;

	binary->fd = fd;
	binary->path = g_strdup(path);
	binary->texts = g_string_chunk_new(BUFSIZ);
	/* libdw would unpack whatever is compressed. */
	if (fd < 0 || fstat(fd, &file) || pread(fd, magic, SELFMAG, 0) != SELFMAG ||
	    memcmp(magic, ELFMAG, SELFMAG) || !report(binary, root) || !read_headers(binary)) {
		binary_free(binary);
		return NULL;
	}
	binary->device = file.st_dev;
	binary->inode = file.st_ino;
	return binary;
}

void binary_free(struct binary *binary)
{
	if (!binary)
		return;
	g_clear_pointer(&binary->symbols, g_array_unref);
	g_clear_pointer(&binary->by_address, g_hash_table_unref);
	g_clear_pointer(&binary->cold_parts, g_hash_table_unref);
	g_clear_pointer(&binary->slots, g_hash_table_unref);
	g_clear_pointer(&binary->imports, g_hash_table_unref);
	g_clear_pointer(&binary->inlined, g_hash_table_unref);
	dwfl_end(binary->session);
	if (binary->search)
		g_free(binary->search->folders);
	g_free(binary->search);
	g_string_chunk_free(binary->texts);
	if (binary->fd >= 0)
		close(binary->fd);
	g_free(binary->path);
	g_free(binary);
}

bool binary_offset(const struct binary *binary, uint64_t address, uint64_t *offset)
{
	GElf_Phdr segment;

	for (size_t i = 0; next_segment(binary->elf, &i, PT_LOAD, &segment);) {
		if (segment.p_flags & PF_X && address - segment.p_vaddr < segment.p_filesz) {
			*offset = address - segment.p_vaddr + segment.p_offset;
			return true;
		}
	}
	return false;
}

const uint8_t *binary_bytes(const struct binary *binary, uint64_t address, size_t *size)
{
	size_t file_size;
	const char *file = elf_rawfile(binary->elf, &file_size);
	GElf_Phdr segment;

	for (size_t i = 0; file && next_segment(binary->elf, &i, PT_LOAD, &segment);) {
		uint64_t inside = address - segment.p_vaddr;

		if (inside >= segment.p_filesz || segment.p_offset > file_size ||
		    segment.p_filesz > file_size - segment.p_offset)
			continue;
		*size = segment.p_filesz - inside;
		return (const uint8_t *)file + segment.p_offset + inside;
	}
	return NULL;
}

bool binary_has_section(const struct binary *binary, const char *wanted)
{
	Elf_Scn *section = NULL;
	const char *name;

	while ((name = next_section(binary->elf, &section, &(GElf_Shdr){}))) {
		if (!strcmp(name, wanted))
			return true;
	}
	return false;
}

bool binary_is_stub(const struct binary *binary, uint64_t address)
{
	Elf_Scn *section = NULL;
	GElf_Shdr header;
	const char *name;

	while ((name = next_section(binary->elf, &section, &header))) {
		if (header.sh_flags & SHF_EXECINSTR && address - header.sh_addr < header.sh_size)
			return g_str_has_prefix(name, ".plt") || !strcmp(name, ".iplt");
	}
	return false;
}

bool binary_is_at(const struct binary *binary, const char *path)
{
	struct stat file;

	return !stat(path, &file) && file.st_dev == binary->device && file.st_ino == binary->inode;
}
