#include "serve/stage.h"

#include "import/import.h"

static void begin_profile(const struct stage *stage, struct profile *profile)
{
    profile_init(profile);
    profile->naming = stage->given.query->naming;
    profile->details.wanted = true;
}

/* Takes the profile. */
static void publish(struct stage *stage, struct profile *profile)
{
    profile_finish(profile);
    profile_free(&stage->loaded);
    stage->loaded = *profile;
    stage->edition++;
    stage->subject = stage->given;
    const struct take *take = stage_take(stage);
    if (!take && stage->given.profile)
        return;
    stage->loaded_files[0] = take ? take->path : NULL;
    stage->subject.files = stage->loaded_files;
    stage->subject.profile = &stage->loaded;
}

static void forget_loaded(struct stage *stage)
{
    struct profile empty;
    begin_profile(stage, &empty);
    publish(stage, &empty);
    stage->loaded_file = (struct stat){0};
}

void stage_init(struct stage *stage, const struct viewer_subject *given)
{
    *stage = (struct stage){.given = *given};
    sigprocmask(SIG_SETMASK, NULL, &stage->first_mask);
    profile_init(&stage->loaded);
    forget_loaded(stage);
}

void stage_free(struct stage *stage)
{
    vector_each (take, &stage->takes)
        take_free(take);
    vector_free(&stage->takes);
    profile_free(&stage->loaded);
}

struct error *stage_add_take(struct stage *stage, const struct take_plan *plan)
{
    struct take take;
    struct error *error = take_start(plan, &stage->first_mask, &take);
    if (error) {
        take_free(&take);
        return error;
    }
    vector_push(&stage->takes, take);
    stage_show(stage, stage->takes.count);
    return NULL;
}

bool stage_show(struct stage *stage, size_t number)
{
    if (number > stage->takes.count || (!number && !stage->given.profile))
        return false;
    stage->shown = number;
    forget_loaded(stage);
    return true;
}

struct take *stage_take(struct stage *stage)
{
    return stage->shown ? &stage->takes.items[stage->shown - 1] : NULL;
}

static bool is_loaded(const struct stage *stage, const struct stat *file, bool is_growing)
{
    return file->st_ino == stage->loaded_file.st_ino &&
           file->st_size == stage->loaded_file.st_size && is_growing == stage->was_growing;
}

struct error *stage_refresh(struct stage *stage)
{
    struct take *take = stage_take(stage);
    struct stat file;
    if (!take || !take_look(take, &file) || is_loaded(stage, &file, take->recorder))
        return NULL;
    struct profile profile;
    begin_profile(stage, &profile);
    struct error *error = take->recorder ? import_growing_profile(&profile, take->path)
                                         : import_profile(&profile, NULL, take->path);
    if (error) {
        profile_free(&profile);
        return error;
    }
    publish(stage, &profile);
    stage->loaded_file = file;
    stage->was_growing = take->recorder;
    return NULL;
}

size_t stage_tend(struct stage *stage)
{
    size_t running = 0;
    vector_each (take, &stage->takes) {
        take_read_output(take);
        take_reap(take);
        running += take->recorder != 0;
    }
    return running;
}
