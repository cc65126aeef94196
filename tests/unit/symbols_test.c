// SPDX-License-Identifier: GPL-2.0-only
/* Finding functions and their exits, in programs that the host's compilers build here. */
#include <dlfcn.h>
#include <inttypes.h>
#include <netinet/in.h>
#include <sys/socket.h>

#include "kselftest_harness.h"
#include "symbols/exits.h"
#include "symbols/hazards.h"
#include "symbols/lookup.h"
#include "symbols/name.h"

#define EXPECT_HAS(part, text)                        \
	do {                                          \
		const char *all = text;               \
		EXPECT_NE(NULL, strstr(all, part))    \
		TH_LOG("no '%s' in '%s'", part, all); \
	} while (0)

static const char c_source[] =
	"#include <stdlib.h>\n"
	"#include <string.h>\n"
	"#define F __attribute__((noipa))\n"
	"volatile int sink;\n"
	"F void solve(void) { sink = 1; }\n"
	"F void solve_more(void) { sink = 2; }\n"
	"void resolve(void) __attribute__((alias(\"solve_more\")));\n"
	"static inline void step(void) { sink = 3; }\n"
	"inline __attribute__((always_inline)) void both(void) { sink = 4; }\n"
	"extern void both(void);\n"
	"static __attribute__((noinline)) int cloned(int *p, int unused) { return *p * sink; }\n"
	"__attribute__((cold, noipa)) void rare(void) { sink = 5; }\n"
	"F int split(int x) { if (x) { rare(); rare(); return sink; } return 7; }\n"
	"F void to_solve(void) { solve(); }\n"
	"F void to_free(void *p) { free(p); }\n"
	"F void to_pointer(void (*f)(void)) { f(); }\n"
	"F int choose(int x) { switch (x) { case 0: return sink + 3; case 1: return sink * 5;\n"
	"  case 2: return sink - 7; case 3: return sink ^ 11; case 4: return sink / 13;\n"
	"  case 5: return sink << 2; } return 0; }\n"
	"F void copy(char *to, char *from, int n) { memcpy(to, from, n); }\n"
	"static void *pick(void) { return solve; }\n"
	"void chosen(void) __attribute__((ifunc(\"pick\")));\n"
	"F void labelled(void) { __asm__ volatile(\"nop; inside: nop\"); }\n"
	"int main(int n, char **v) { step(); both(); return cloned(&n, 1) + strlen(*v); }\n";

static const char cxx_source[] =
	"#define F __attribute__((noipa))\n"
	"namespace demo { F void work(int) {} F void work(const char *) {}\n"
	"  struct Grid { F int at(int) const; }; int Grid::at(int) const { return 1; }\n"
	"  template <class T> F T twice(T x) { return x + x; } }\n"
	"F void work() {}\n"
	"int main(int n, char **) { return demo::twice(n) + demo::twice(1.0); }\n";

FIXTURE(folder)
{
	char *path;
	struct programs *programs;
	struct lookup *lookup;
	char *text;
};

FIXTURE_SETUP(folder)
{
	self->path = g_dir_make_tmp(NULL, NULL);
	ASSERT_EQ(0, chdir(self->path));
	ASSERT_TRUE(g_file_set_contents("a.c", c_source, -1, NULL));
	ASSERT_TRUE(g_file_set_contents("a.cc", cxx_source, -1, NULL));
}

static void forget(FIXTURE_DATA(folder) * self)
{
	g_clear_pointer(&self->lookup, lookup_free);
	g_clear_pointer(&self->programs, programs_free);
	g_clear_pointer(&self->text, g_free);
}

FIXTURE_TEARDOWN(folder)
{
	g_autofree char *command = g_strdup_printf("rm -r '%s'", self->path);

	forget(self);
	EXPECT_EQ(0, system(command));
	g_free(self->path);
}

/* The names that @word finds for @command, or ourselves, then the notes; or the error and its fix. */
static const char *find(FIXTURE_DATA(folder) * self, const char *command, const char *word)
{
	g_auto(GStrv) argv = NULL;
	struct lookup *lookup;

	forget(self);
	self->programs = programs_new();
	if (command ? !g_shell_parse_argv(command, NULL, &argv, NULL) ||
			      !programs_add_command(self->programs, argv) :
		      programs_add_process(self->programs, getpid()))
		return "no program";
	lookup = self->lookup = lookup_new(self->programs, word);
	if (lookup->error)
		return self->text = g_strdup_printf("%s: %s", lookup->error, lookup->fix ?: "");
	for (size_t i = 0; i < lookup->functions->len; i++)
		list_append(&self->text, "|", "%s", lookup_function(lookup, i)->name);
	for (size_t i = 0; i < lookup->notes->len; i++)
		list_append(&self->text, "; ", "%s", (char *)lookup->notes->pdata[i]);
	return self->text;
}

static const char *found_in(FIXTURE_DATA(folder) * self, const char *command, const char *word)
{
	const char *text = find(self, command, word);

	return self->lookup->error ? text :
				     basename(lookup_function(self->lookup, 0)->binary->path);
}

TEST(names_match_as_people_type_them)
{
	static const struct {
		const char *typed, *symbol;
		enum name_match match;
	} cases[] = {
		{ "work", "work", NAME_WHOLE },
		{ "work", "network", NAME_NONE },
		{ "w*k", "work", NAME_GLOB },
		{ "work", "work.isra.0", NAME_WHOLE },
		{ "work", "work.part.0.cold", NAME_NONE },
		{ "*", "work.cold", NAME_NONE },
		{ "work.cold", "work.cold", NAME_WHOLE },
		{ "demo::work", "_ZN4demo4workEi", NAME_WHOLE },
		{ "demo::work( int )", "_ZN4demo4workEi.constprop.0", NAME_WHOLE },
		{ "demo::work(long)", "_ZN4demo4workEi", NAME_NONE },
		{ "work", "_ZN4demo4workEi", NAME_TAIL },
		{ "::work", "_ZN4demo4workEi", NAME_NONE },
		{ "demo::*", "_ZN4demo4workEi", NAME_GLOB },
		{ "wo*", "_ZN4demo4workEi", NAME_GLOB_TAIL },
		{ "*int*", "_ZN4demo4workEi", NAME_NONE },
		{ "*(int)", "_ZN4demo4workEi", NAME_GLOB },
		{ "_ZN4demo*", "_ZN4demo4workEi", NAME_GLOB },
		{ "f(char*)", "_Z1fPc", NAME_WHOLE },
		{ "work", "_ZN12_GLOBAL__N_14workEv", NAME_TAIL },
		{ "twice", "_Z5twiceIiET_S0_", NAME_WHOLE },
		{ "twice<int>", "_Z5twiceIiET_S0_", NAME_WHOLE },
		{ "int twice<int>(int)", "_Z5twiceIiET_S0_", NAME_WHOLE },
		{ "twice<long>", "_Z5twiceIiET_S0_", NAME_NONE },
		{ "std::vector::size", "_ZNKSt6vectorIiSaIiEE4sizeEv", NAME_WHOLE },
		{ "size()", "_ZNKSt6vectorIiSaIiEE4sizeEv", NAME_TAIL },
		{ "A::operator()", "_ZN1AclEi", NAME_WHOLE },
		{ "A::operator<", "_ZN1AltEi", NAME_WHOLE },
		{ "operator<<", "_ZlsIiEvR1AT_", NAME_WHOLE },
		{ "A::operator[]", "_ZN1AixEi", NAME_WHOLE },
		{ "operator new", "_Znwm", NAME_WHOLE },
		{ "label", "_Z5labelB5cxx11v", NAME_WHOLE },
		{ "f", "_ZThn8_N1A1fEv", NAME_NONE },
		{ "app::run", "_ZN3app3run17h0123456789abcdefE", NAME_WHOLE },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		EXPECT_EQ(cases[i].match, name_match(cases[i].typed, cases[i].symbol))
		TH_LOG("'%s' against %s", cases[i].typed, cases[i].symbol);
	}
}

TEST_F(folder, c_functions)
{
	ASSERT_EQ(0, system("gcc -O2 -g -D_FORTIFY_SOURCE=2 a.c -o a"));
	EXPECT_STREQ("libc.so.6", found_in(self, "./a", "memcpy"));
	EXPECT_STREQ("solve", find(self, "./a", "solve"));
	EXPECT_STREQ("solve|resolve", find(self, "./a", "[rs]*ve"));
	EXPECT_HAS("'resolve' shares its code with 'solve_more'", find(self, "./a", "resolve"));
	EXPECT_HAS("cloned.", find(self, "./a", "cloned"));
	EXPECT_STREQ("split", find(self, "./a", "split"));
	EXPECT_HAS("near names: 'solve'", find(self, "./a", "slove"));
	EXPECT_HAS("no function matches 'nothing*'", find(self, "./a", "nothing*"));
	/* The C library has a step() too. */
	EXPECT_HAS("'step' was inlined everywhere (1 place)", find(self, "./a", "step"));
	EXPECT_HAS("both; 'both' was inlined in 1 place", find(self, "./a", "both"));
	EXPECT_HAS("it is an IFUNC", find(self, "./a", "chosen"));
	EXPECT_HAS("not entered by a call", find(self, "./a", "_start"));
	EXPECT_HAS("it is a label", find(self, "./a", "inside"));
	EXPECT_HAS("'_start'", strchr(find(self, "./a", "*"), ';'));
}

TEST_F(folder, cxx_functions)
{
	ASSERT_EQ(0, system("g++ -O2 a.cc -o a"));
	EXPECT_STREQ("work()", find(self, "./a", "work"));
	EXPECT_STREQ("demo::work(int)|demo::work(char const*)", find(self, "./a", "demo::work"));
	EXPECT_STREQ("demo::work(int)", find(self, "./a", "work(int)"));
	EXPECT_STREQ("demo::Grid::at(int) const", find(self, "./a", "Grid::at"));
	EXPECT_STREQ("double demo::twice<double>(double)", find(self, "./a", "twice<double>"));
	EXPECT_HAS("'demo::work(char const*)'", find(self, "./a", "demo::work(long)"));
	EXPECT_HAS("a build with -g", find(self, "./a", "gone"));
}

TEST_F(folder, libraries)
{
	ASSERT_EQ(0, system("mkdir lib && gcc -shared -fPIC a.c -Wl,-soname,libsolve.so.1 "
			    "-o lib/libsolve.so.1 && cp lib/libsolve.so.1 lib/later.so && "
			    "echo 'void solve(); int main() { solve(); }' | "
			    "gcc -xc - -xnone lib/libsolve.so.1 '-Wl,-rpath,$ORIGIN/lib' -o a"));
	EXPECT_STREQ("a", found_in(self, "./a", "main"));
	EXPECT_STREQ("libsolve.so.1", found_in(self, "./a", "solve"));
	EXPECT_STREQ("libsolve.so.1", found_in(self, "./a", "main@solve"));
	EXPECT_STREQ("libsolve.so.1", found_in(self, "./a", "main@libsolve.so"));
	EXPECT_STREQ("later.so", found_in(self, "./a", "solve@later"));
	EXPECT_STREQ("later.so", found_in(self, "./a", "solve@lib/later.so"));
	EXPECT_STREQ("libm.so.6", found_in(self, "./a", "erf@m"));
	EXPECT_HAS("found no library or program 'solv'", find(self, "./a", "main@solv"));
	EXPECT_HAS("found no library or program './a.c'", find(self, "./a", "main@./a.c"));
	EXPECT_HAS("no function is called 'solve'", find(self, "./a", "solve@libc"));
	EXPECT_STREQ("libc.so.6", found_in(self, NULL, "getppid"));
	EXPECT_STREQ("symbols_test", found_in(self, NULL, "found_in"));
}

TEST_F(folder, an_ifunc_of_the_c_library_is_its_choice)
{
	void *libc = dlopen("libc.so.6", RTLD_LAZY), *code = dlsym(libc, "memchr");
	Dl_info place;

	ASSERT_NE(0, dladdr(code, &place));
	EXPECT_HAS("version for this CPU", find(self, "true", "memchr"));
	EXPECT_EQ((char *)code - (char *)place.dli_fbase,
		  lookup_function(self->lookup, 0)->address);
}

TEST_F(folder, wrappers_and_scripts)
{
	ASSERT_EQ(0,
		  system("gcc a.c -o a && mkdir in && cp a in/b && mkfifo pipe && "
			 "printf '#!/bin/sh\\n# ./a\\n\"$(dirname $0)/b\"\\nin/run\\n' >in/run && "
			 "printf '#!./a\\n' >other && chmod +x in/run other"));
	EXPECT_STREQ("a", found_in(self, "env A=1 nice ./a pipe", "solve"));
	EXPECT_STREQ("a", found_in(self, "sh -c 'true;./a>out'", "solve"));
	EXPECT_STREQ("b", found_in(self, "in/run", "solve"));
	EXPECT_STREQ("solve", find(self, "sh in/run", "solve"));
	EXPECT_STREQ("a", found_in(self, "./other", "solve"));
	EXPECT_STREQ("no program", find(self, "./absent", "solve"));
}

TEST_F(folder, debug_files_are_local)
{
	struct sockaddr_in address = { AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK) };
	int server = socket(AF_INET, SOCK_STREAM | SOCK_NONBLOCK, 0);
	socklen_t size = sizeof(address);
	char url[32];

	ASSERT_EQ(0, bind(server, (void *)&address, size) || listen(server, 1) ||
			     getsockname(server, (void *)&address, &size));
	snprintf(url, sizeof(url), "http://127.0.0.1:%d", ntohs(address.sin_port));
	setenv("DEBUGINFOD_URLS", url, 1);
	setenv("no_proxy", "*", 1);
	setenv("DEBUGINFOD_TIMEOUT", "1", 1);
	setenv("DEBUGINFOD_CACHE_PATH", "cache", 1);
	ASSERT_EQ(0, system("gcc -O2 -g a.c -o a && objcopy --only-keep-debug a a.debug && "
			    "objcopy --strip-all --add-gnu-debuglink=a.debug a"));
	EXPECT_STREQ("solve", find(self, "./a", "solve"));
	EXPECT_HAS("inlined everywhere", find(self, "./a", "step"));
	ASSERT_EQ(0, system("gcc -g a.c -o a.debug"));
	EXPECT_HAS("is stripped", find(self, "./a", "solve"));
	EXPECT_EQ(-1, accept(server, NULL, NULL));
	EXPECT_STREQ(url, getenv("DEBUGINFOD_URLS"));
}

TEST_F(folder, other_kinds_of_file_are_refused)
{
	ASSERT_EQ(0, system("gcc a.c -o a && objcopy --add-section .go.buildinfo=a.c a go && "
			    "objcopy --strip-all go bare && head -c 5000 a >cut && cp a foreign && "
			    "chmod +x cut && printf '\\363' | "
			    "dd of=foreign bs=1 seek=18 conv=notrunc status=none"));
	EXPECT_HAS("written in Go", find(self, "./go", "solve"));
	EXPECT_HAS("written in Go", find(self, "./bare", "main.main"));
	EXPECT_HAS("another architecture", find(self, "./foreign", "solve"));
	EXPECT_HAS("no function is called 'solve'", find(self, "./cut", "solve"));
}

/* "RETURNS" or "RETURNS CALLEE...", where '?' is an unknown one. */
static const char *exits_of(FIXTURE_DATA(folder) * self, const char *name)
{
	const struct lookup_function *function;
	struct exits exits;

	find(self, "./a", name);
	function = lookup_function(self->lookup, 0);
	g_clear_pointer(&self->text, g_free);
	if (exits_find(&exits, function->binary, function->address))
		list_append(&self->text, "", "%u", exits.returns->len);
	for (size_t i = 0; i < exits.jumps->len; i++)
		list_append(&self->text, " ", "%s",
			    g_array_index(exits.jumps, struct exit_jump, i).callee ?: "?");
	exits_clear(&exits);
	return self->text ?: "in doubt";
}

TEST_F(folder, exits)
{
	static const char *const flags[] = { "-pie", "-fno-pie -no-pie", "-fno-plt" };

	for (size_t i = 0; i < ARRAY_SIZE(flags); i++) {
		g_autofree char *build = g_strdup_printf("gcc -O2 %s a.c -o a", flags[i]);
		g_autofree char *listed = NULL;

		ASSERT_EQ(0, system(build));
		EXPECT_STREQ("1", exits_of(self, "to_solve"));
		EXPECT_STREQ("0 free", exits_of(self, "to_free"));
		EXPECT_STREQ("0 ?", exits_of(self, "to_pointer"));
		ASSERT_EQ(0,
			  system("objdump -d a | sed -n '/<choose.*>:/,/^$/p' | grep -cw ret >n"));
		ASSERT_TRUE(g_file_get_contents("n", &listed, NULL, NULL));
		EXPECT_STREQ(g_strchomp(listed), exits_of(self, "choose"));
	}
}

/* A probe in any other place would corrupt the program. */
TEST_F_TIMEOUT(folder, every_return_in_the_c_library_is_one_for_objdump, 120)
{
	g_autoptr(GHashTable) returns = g_hash_table_new(NULL, NULL);
	g_autofree char *command = NULL;
	size_t count = 0, doubts = 0;
	struct binary *libc;
	uint64_t address, offset;
	FILE *listing;

	find(self, "true", "[a-z]*@libc");
	libc = lookup_function(self->lookup, 0)->binary;
	command = g_strdup_printf("objdump -d --no-show-raw-insn %s | grep -w ret | cut -d: -f1",
				  libc->path);
	listing = popen(command, "r");
	while (fscanf(listing, "%" SCNx64, &address) == 1 && binary_offset(libc, address, &offset))
		g_hash_table_add(returns, GSIZE_TO_POINTER(offset));
	pclose(listing);
	for (size_t i = 0; i < self->lookup->functions->len; i += 3) {
		struct exits exits;
		bool is_known = exits_find(&exits, libc, lookup_function(self->lookup, i)->address);

		doubts += !is_known;
		for (size_t j = 0; is_known && j < exits.returns->len; j++, count++)
			ASSERT_TRUE(g_hash_table_contains(
				returns,
				GSIZE_TO_POINTER(g_array_index(exits.returns, uint64_t, j))));
		exits_clear(&exits);
	}
	EXPECT_GT(count, 500);
	EXPECT_LT(doubts, 5);
}

static bool is_risky(FIXTURE_DATA(folder) * self, const char *command, const char *name)
{
	find(self, command, name);
	return hazards_in_process(self->programs, lookup_function(self->lookup, 0)->binary);
}

TEST_F(folder, return_probes_are_for_programs_that_never_unwind)
{
	ASSERT_EQ(0,
		  system("gcc -c a.c && gcc a.o -o a && gcc a.o -Wl,-u,makecontext -o switching && "
			 "gcc a.o -Wl,--no-as-needed -lstdc++ -o cxx && "
			 "gcc a.o -Wl,-u,execv -o starter"));
	EXPECT_FALSE(is_risky(self, "./a", "solve"));
	EXPECT_FALSE(is_risky(self, "./a", "qsort"));
	EXPECT_TRUE(is_risky(self, "./switching", "solve"));
	EXPECT_TRUE(is_risky(self, "./cxx", "solve"));
	EXPECT_FALSE(is_risky(self, "./starter", "solve"));
	EXPECT_TRUE(is_risky(self, "./starter", "qsort"));
	find(self, "./a", "vfork");
	EXPECT_TRUE(hazards_in_function(lookup_function(self->lookup, 0)->binary,
					lookup_function(self->lookup, 0)->address));
}

TEST_HARNESS_MAIN
